#pragma once

#include "preconditioners/direct/sparse_factors.hpp"
#include "strategy/costs.hpp"
#include "strategy/problem.hpp"

namespace vpgcr {

/// What is known of the factors of one pattern. It outlasts an update.
struct FactorLedger {
  std::shared_ptr<FactorTerms> terms = std::make_shared<FactorTerms>();
  /// Since the last factorisation: the matrices, and the predicted seconds of their solves.
  int matrices = 0;
  double of_all = 0;
  double of_last = 0;
};

/// Whether, and how, to factor the whole matrix. An ordering tells what that would cost, but has a cost
/// itself.
template <class W>
class FactorChoice {
 public:
  FactorChoice(Context& context, const Problem<W>& problem, std::shared_ptr<FactorLedger> ledger);

  [[nodiscard]] const Costs& costs() const { return costs_; }
  [[nodiscard]] const std::shared_ptr<FactorTerms>& terms() const { return ledger_->terms; }

  /// For the factors and one solve with them. Until they are ordered, it errs low.
  [[nodiscard]] double least_seconds() const;
  [[nodiscard]] double seconds_of_a_step() const {
    return costs_.substitution(size()) + costs_.outer_step(0);
  }
  /// Orders them first. Infinite if even that does not fit in memory.
  double seconds();
  /// Before any step. It orders only if that is cheap, or likely to be of use.
  bool beat(double iterative_seconds);

  /// For a mass term that FP32 loses: whether FP32 factors within the split cycle would beat FP64 ones.
  bool gains_by_splitting();

  /// Whether FP64 factors, in place of FP32 ones that are there already, would pay over so many solves.
  [[nodiscard]] bool fp64_pays_over(int solves) const;

  /// For new values: lets the old factors serve, until the last matrix has cost more than the mean of those
  /// that they served, with their own cost spread over them.
  void weigh_old_factors();
  void count_new_factors() { *ledger_ = {.terms = terms(), .matrices = 1}; }
  void count_step() { ledger_->of_last += seconds_of_a_step(); }

 private:
  [[nodiscard]] FactorSize size() const {
    return terms()->ordering ? terms()->ordering->size : costs_.guess_factors();
  }
  [[nodiscard]] double seconds_for(const FactorSize& size) const;
  [[nodiscard]] double seconds_of_ordering() const { return costs_.ordering(nodes_of_row() != nullptr); }
  [[nodiscard]] const Pattern* nodes_of_row() const;

  Context& context_;
  const Problem<W>& problem_;
  std::shared_ptr<FactorLedger> ledger_;
  Costs costs_;
};

}  // namespace vpgcr

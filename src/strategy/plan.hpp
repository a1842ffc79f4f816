#pragma once

#include "solvers/inner/inner_state.hpp"
#include "solvers/outer/outer_iteration.hpp"
#include "strategy/factor_choice.hpp"
#include "strategy/recipes.hpp"

namespace vpgcr {

/// One rung of the ladder: an inner solve with nothing left automatic.
struct Method {
  InnerSolver solver;
  Preconditioner preconditioner;
  Precision precision;
  InnerLimits limits{};
  Recipe recipe{};
  /// Whether one inner solve is meant to gain digits, rather than to be a cheap step of many.
  bool is_long = false;
  StallTest stall_test{};
  StallTest last_stall_test{};   ///< When no method is left to give way to.
  double seconds_of_a_step = 0;  ///< Of an inner one, as `Costs` predicts it.
  /// The automatic choice has no use for the factors of a preconditioner matrix.
  bool factors_a_itself = false;

  [[nodiscard]] bool is_stationary() const {
    return solver == InnerSolver::jor || solver == InnerSolver::sor;
  }
  [[nodiscard]] bool is_direct() const { return preconditioner == Preconditioner::direct; }
  /// Only the edges' factors are then in FP32. The rest costs little, and in FP64 it holds any floating
  /// conductor.
  [[nodiscard]] bool is_split_factors() const { return is_direct() && recipe.splits_gradients; }
  /// Whether they differ in the precision at most.
  [[nodiscard]] bool is_like(const Method& other) const {
    return solver == other.solver && preconditioner == other.preconditioner;
  }
  /// Such as "cg with jacobi in fp32".
  [[nodiscard]] std::string describe() const;
};

/// The lowest precision in which multigrid may start, on one rank or on many.
Precision first_precision(double rows, const Regions& regions);

/// Whether the automatic choice may turn to factors for their cost, and not only as the last resort.
bool may_prefer_factors(const Options& options);

/// The methods to try, each after the one before has stalled. What `options` name is the same in all of them.
/// The clock plays no part.
template <class W>
std::vector<Method> plan_methods(Context& context, const Options& options, const Problem<W>& problem,
                                 FactorChoice<W>& factors, Notes& notes);

/// The inner solve of `method`, from a Setup of its recipe. `problem` must outlive it.
template <class W>
OperatorPtr<W> build_method(Context& context, const Problem<W>& problem, const Method& method, Setup& setup,
                            Findings& findings);

}  // namespace vpgcr

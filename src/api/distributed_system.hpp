#pragma once

#include <fmt/format.h>

#include "preconditioners/distributed/cycle.hpp"
#include "solvers/distributed/distributed_iteration.hpp"
#include "strategy/error_notes.hpp"
#include "strategy/plan.hpp"
#include "strategy/thresholds.hpp"

namespace vpgcr {

/// A matrix across ranks with its method: one cycle of `ams` or `amg`, whose precision rises after a stall.
template <class W>
class DistributedSystem final : public DistributedStrategy<W> {
 public:
  /// `given` is null without a gradient. Throws NoDistributedForm.
  DistributedSystem(DistributedCsr<W> a, const LocalEdges* given, const Options& options)
      : a_(std::move(a)), options_(options), survey_(a_, given != nullptr) {
    require_form(given != nullptr);
    if (given) edges_.emplace(a_, *given, notes_of_edges_);
    set_up();
  }

  /// With the auxiliary spaces of other values on the same pattern.
  DistributedSystem(DistributedCsr<W> a, std::optional<DistributedEdges> edges, Notes notes_of_edges,
                    const Options& options)
      : a_(std::move(a)),
        options_(options),
        survey_(a_, edges.has_value()),
        edges_(std::move(edges)),
        notes_of_edges_(std::move(notes_of_edges)) {
    require_form(edges_.has_value());
    set_up();
  }

  /// Releases all else before it builds the successor.
  static std::unique_ptr<DistributedSystem> with_values(std::unique_ptr<DistributedSystem> before,
                                                        Buffer<W> values) {
    DistributedCsr<W> a{{before->matrix().local.pattern, std::move(values)}, before->matrix().columns};
    std::optional<DistributedEdges> edges = std::move(before->edges_);
    Notes notes = std::move(before->notes_of_edges_);
    const Options& options = before->options_;
    before.reset();
    return std::make_unique<DistributedSystem>(std::move(a), std::move(edges), std::move(notes), options);
  }

  [[nodiscard]] const DistributedCsr<W>& matrix() const { return a_.whole; }

  /// As DistributedIteration::solve. Returns the estimate of the error.
  std::optional<double> solve(const Buffer<W>& b, Buffer<W>& x, const OuterLimits& limits,
                              OuterResult& result, Notes& notes) {
    const Verdict verdict = iteration_->solve(b, x, limits, *this, result);
    if (verdict.doubt == Verdict::in_a_region && result.status == Status::converged &&
        options_.inner_precision != Precision::automatic && precision_ != Precision::fp64) {
      result.status = Status::stagnated;
      result.reason = Reason::weak_preconditioner;
    }
    if (!verdict.error) return std::nullopt;
    return explain_error(verdict, findings_, survey_.regions, edges_.has_value(), notes);
  }

  void describe(Report& report) {
    report.rows = a_.rows();
    report.entries = a_.all_entries;
    report.inner_solver = InnerSolver::none;
    report.preconditioner = preconditioner();
    report.inner_precision = precision_;
    if (cycle_) report.levels = cycle_->levels();
    for (const Notes* notes : {&notes_of_edges_, &notes_}) {
      for (const Message& note : *notes) add_message(report, note);
    }
  }

  Operator<W>& inner() override { return *cycle_; }
  [[nodiscard]] ResolvedModes resolved() const override {
    return {.splits_gradients = edges_.has_value(), .is_multilevel = true};
  }
  [[nodiscard]] StallTest stall_test() const override {
    const bool is_patient = survey_.traits.may_be_wave() || !may_strengthen();
    return is_patient ? threshold::multigrid_steps : threshold::short_steps;
  }

  bool strengthen() override {
    if (!may_strengthen()) return false;
    const Precision next = is_16_bit(precision_) ? Precision::fp32 : Precision::fp64;
    notes_.push_back(info("stall", fmt::format("The cycle stalled in {}; going on in {}.",
                                               to_string(precision_), to_string(next))));
    precision_ = next;
    build();
    return true;
  }

 private:
  [[nodiscard]] Preconditioner preconditioner() const {
    return edges_ ? Preconditioner::ams : Preconditioner::amg;
  }
  [[nodiscard]] bool may_strengthen() const {
    return options_.inner_precision == Precision::automatic && precision_ != Precision::fp64;
  }

  void require_form(bool has_gradient) const {
    const MatrixTraits& traits = survey_.traits;
    if (has_gradient && !traits.is_symmetric_or_hermitian())
      throw NoDistributedForm{"A is neither symmetric nor Hermitian"};
    if (!has_gradient && (options_.preconditioner == Preconditioner::ams || !traits.nodal) &&
        options_.preconditioner != Preconditioner::amg)
      throw NoDistributedForm{
          "A comes without `gradient`, and `preconditioner=amg` does not seem to suit it"};
  }

  void set_up() {
    Collective& ranks = a_.halo().ranks;
    iteration_.emplace(a_, survey_, options_.restart.value_or(threshold::longest_restart));
    precision_ = options_.inner_precision != Precision::automatic
                     ? options_.inner_precision
                     : first_precision(static_cast<double>(a_.all_rows), survey_.regions);
    build();
    if (findings_.loses_floating_conductor && may_strengthen()) {
      precision_ = Precision::fp64;
      build();
    }
    notes_.push_back(
        info("across_ranks", fmt::format("The inner solve is one application of {} in {}, across {} ranks.",
                                         to_string(preconditioner()), to_string(precision_), ranks.size())));
  }

  void build() {
    const Regions& regions = survey_.regions;
    cycle_.reset();
    findings_ = {};
    cycle_ =
        distributed_cycle(a_, edges_ ? &*edges_ : nullptr,
                          {.traits = survey_.traits,
                           .precision = precision_,
                           .is_symmetric = a_.all_rows <= threshold::small_rows,
                           .has_floating_regions = std::max(regions.contrast, 1 / regions.softest_level()) >
                                                   threshold::floating_contrast},
                          findings_);
    a_.parts = {};
  }

  DistributedSquare<W> a_;
  const Options& options_;
  Survey<W> survey_;
  std::optional<DistributedEdges> edges_;
  Notes notes_of_edges_;
  Notes notes_;
  std::optional<DistributedIteration<W>> iteration_;
  Precision precision_ = Precision::automatic;
  Findings findings_;
  OperatorPtr<W> cycle_;
};

}  // namespace vpgcr

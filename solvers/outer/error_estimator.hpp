#pragma once

#include "matrices/regions.hpp"
#include "solvers/outer/error_estimator_kernels.hpp"

namespace vpgcr {

/// What the inner solve can be trusted to see.
struct ResolvedModes {
  /// It splits the gradients off, as ams does, and so resolves contrasts that others lose.
  bool splits_gradients = false;
  /// It has coarse levels, so that the slow modes of a thin layer show in its steps.
  bool is_multilevel = false;
  /// The relative energy of the softest gradient that it is blind to; 1 if there is none.
  double unseen_mass = 1;
};

/// The last steps of an iteration, which tell how much error goes with its residual.
template <class W>
struct RecentChange {
  const W* change = nullptr;  ///< What they added to the solution; null if there were none.
  double reduction = 1;       ///< The residual after them over that before.
  /// They were the whole solve, which relates x to b, or ran into the limit of FP64 and moved x at random.
  bool says_little = false;
};

/// Each is relative to the size of x in a region, for the worst region, and at most 1.
struct ErrorEstimate {
  double unmet = 0;     ///< The error that the residual itself proves.
  double likely = 0;    ///< From the last steps.
  double floating = 0;  ///< What could hide in a region that floats.
  double gradient = 0;  ///< What could hide in a soft gradient.

  /// Without the gradients, whose softness may be a guess.
  [[nodiscard]] double grounded() const { return std::max({unmet, likely, floating}); }
  [[nodiscard]] double total() const { return std::max(grounded(), gradient); }
  /// Steps that seek only a small residual can move x along a soft mode, so all of their change counts.
  void add_drift(const ErrorEstimate& of_change) { likely = std::min(likely + of_change.likely, 1.0); }
};

template <class W>
class ErrorEstimator {
 public:
  /// Both must outlive it.
  ErrorEstimator(Context& context, const MeasuredMatrix<W>& a, const Regions& regions);

  /// Allocates nothing.
  ErrorEstimate estimate(const SplitSolution<W>& solution, const RecentChange<W>& recent,
                         const ResolvedModes& resolved);

  /// Row weights that make the residual relative to the size of x in each region, taken as at least
  /// `least_share` of the largest.
  Buffer<double> row_weights(const SplitSolution<W>& solution, double least_share);

  /// Whether the rows differ so much in size that a plain norm of the residual misses some.
  [[nodiscard]] bool is_uneven() const { return regions_.regions.count > 1 || regions_.has_anchors; }

 private:
  [[nodiscard]] Amplification amplification(const ResolvedModes& resolved) const;
  [[nodiscard]] RootedCsr<W> matrix() const { return {a_.csr.ref(), a_.scaling.inverse_factors.data()}; }
  SizeTables measure_sizes(const SplitSolution<W>& solution);

  Context& context_;
  const MeasuredMatrix<W>& a_;
  const Regions& regions_;
  Buffer<double> region_sizes_;
  Buffer<ComponentSizes> component_sizes_;  ///< The last is of all.
};

}  // namespace vpgcr

#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "matrices/analysis.hpp"
#include "matrices/sliced_matrix.hpp"
#include "solvers/gcr.hpp"
#include "vpgcr/report.hpp"

namespace vpgcr {

/// The iteration has stalled when `steps` steps leave more than `factor` of the residual.
struct Patience {
  int steps;
  double factor;
};

struct Stall {
  double relative_residual;
  double amplification;  ///< | |A| |x| | / |b|: how much an error in A's entries shows in that residual.
  bool met_null_space;

  /// If rounding x leaves more than this, A is as good as singular.
  static constexpr double highest_floor = 1e-5;

  /// Whether rounding x to FP64 alone would leave about such a residual.
  [[nodiscard]] bool is_at_floor(double margin = 4) const {
    return relative_residual <= std::min(margin * unit_roundoff * (1 + amplification), 4 * highest_floor);
  }
};

/// Supplies the inner solves, and decides what to do when they stop helping.
template <class W>
class InnerStrategy {
 public:
  virtual ~InnerStrategy() = default;
  /// From now on, a stall is that of this task.
  virtual void turn_to(std::size_t /*task*/) {}
  /// For the next step. `needed` is the factor by which the residual has yet to fall.
  virtual Operator<W>& inner(double needed) = 0;
  virtual void observe(const GcrStep& /*step*/) {}
  [[nodiscard]] virtual Patience patience() const = 0;
  /// Changes something and returns nothing, or returns why it gives up.
  virtual std::optional<Reason> respond(const Stall& stall) = 0;
};

struct OuterLimits {
  double tolerance;
  double absolute_tolerance;
  int max_iterations;
};

struct OuterResult {
  Status status = Status::converged;
  Reason reason = Reason::none;
  double relative_residual = 0;
  std::int64_t inner_iterations = 0;
  std::vector<double> history{};
};

/// Called after each step. False cancels.
using OuterObserver = std::function<bool(const OuterResult& so_far)>;

template <class W>
struct OuterTask {
  const Buffer<W>& b;  ///< Not zero, and with `exponent_to_remove` removed.
  Buffer<W>& x;        ///< Holds the initial guess.
  OuterLimits limits;
  OuterObserver observer{};
  /// Null, or vectors whose best combination is added to the guess first.
  const std::deque<Buffer<W>>* earlier_solutions = nullptr;
};

/// A step on a pack takes about as long as two steps alone.
inline constexpr std::size_t fewest_to_pack = 3;

/// Restarted VPGCR. It trusts only residuals recomputed from x, and keeps the best x that it has seen.
template <class W>
class OuterIteration {
 public:
  OuterIteration(Context& context, const Csr<W>& a, int restart);

  OuterResult solve(const OuterTask<W>& task, InnerStrategy<W>& strategy) {
    OuterResult result;
    solve({&task, 1}, {&result, 1}, strategy);
    return result;
  }

  /// Each task has its own iteration, but they share the passes over the matrices. For more than one, up to
  /// `pack_size`, `prepare_packs` must have returned true, and they throw if memory does not hold all their
  /// bases. Steps are added to those in `results`, so that a second call can go on from there.
  void solve(std::span<const OuterTask<W>> tasks, std::span<OuterResult> results, InnerStrategy<W>& strategy);
  bool prepare_packs(Operator<W>& inner);

  /// The power of two by which to divide b, whose largest magnitude is given, so that squares stay in range.
  int exponent_to_remove(const Buffer<W>& b, double largest);

  /// |b - A x|, recomputed.
  double residual_norm(const Buffer<W>& b, const Buffer<W>& x) { return evaluate(b, x, trial_.data()).plain; }

  [[nodiscard]] int restart() const { return gcrs_.front().restart(); }
  [[nodiscard]] bool has_penalty_rows() const { return !weights_.penalty.empty(); }
  /// Frees what a stalled or ended solve can do without.
  void release_memory();
  /// Between solves: frees all that they took, and forgets that memory was short.
  void reset();

 private:
  struct Norms {
    double plain;
    double weighted;  ///< With the penalty rows scaled down.
    double running;   ///< Of the residual that GCR is given.
    double rounding;  ///< A bound on what rounding x adds to `weighted`.
  };
  class Run;

  Norms evaluate(const Buffer<W>& b, const Buffer<W>& x, W* residual);
  void step_together(const std::vector<Run*>& runs);

  Context& context_;
  const Csr<W>& csr_;
  RowWeights weights_;
  SlicedMatrix<W> a_;
  Buffer<W> trial_;
  int full_restart_;
  std::deque<Gcr<W>> gcrs_;
  Buffer<Pack<W>> packed_r_;
  Buffer<Pack<W>> packed_z_;
};

}  // namespace vpgcr

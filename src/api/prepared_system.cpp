#include "api/prepared_system.hpp"

#include <fmt/core.h>

namespace vpgcr {
namespace {

/// Long, since waves need it. The basis grows only as it is used, and stops growing when memory runs out.
constexpr int default_restart = 200;

}  // namespace

template <class W>
PreparedSystem<W>::PreparedSystem(Context& context, Upload<W> input, const Options& options)
    : context_(context), options_(options), problem_(context, std::move(input), options.storage) {
  refresh();
}

template <class W>
void PreparedSystem<W>::refresh() {
  notes_ = problem_.notes();
  ladder_.reset();
  outer_.emplace(context_, problem_.a.csr, options_.restart.value_or(default_restart));
  ladder_.emplace(
      context_, problem_, options_, [this] { outer_->release_directions(); }, notes_);
  if (outer_->has_penalty_rows()) {
    notes_.emplace_back(
        "Some rows are penalty rows, with a diagonal far above their other entries. The tolerance must also "
        "hold with those scaled down.");
  }
}

/// In two halves, since 2^exponent itself may be out of range.
template <class W>
void PreparedSystem<W>::scale(Buffer<W>& vector, int exponent) {
  if (exponent == 0) return;
  for (const int half : {exponent / 2, exponent - exponent / 2}) {
    launch(context_, vector.count(), ScaleAdd<W>{vector.data(), std::ldexp(1.0, half), vector.data()});
  }
}

/// Scaling x back is exact unless it leaves the range of FP64. So it is taken there and back, and judged
/// again.
template <class W>
void PreparedSystem<W>::recheck_at_true_scale(const Buffer<W>& b, Buffer<W>& x, int exponent,
                                              const OuterLimits& limits, OuterResult& result) {
  scale(x, exponent);
  const bool overflowed = measure(context_, x.count(), Inspect<W>{x.data()})[1] > 0;
  if (exponent == 0 && !overflowed) return;
  if (overflowed) x.zero();
  Buffer<W> returned = x.clone();
  scale(returned, -exponent);
  const double residual = outer_->residual_norm(b, returned);
  result.relative_residual = residual / norm(context_, b.data(), b.count());
  if (result.status == Status::converged && result.relative_residual > limits.tolerance &&
      residual > limits.absolute_tolerance) {
    result.status = Status::stagnated;
    result.reason = Reason::precision_limit;
  }
}

template <class W>
OuterResult PreparedSystem<W>::solve(Buffer<W> b, double largest, Buffer<W>& x,
                                     const typename OuterIteration<W>::Observer& observer,
                                     Notes& solve_notes) {
  const Buffer<Index>& order = problem_.order;
  if (!order.empty()) {
    b = gathered(context_, b.data(), order);
    x = gathered(context_, x.data(), order);
  }
  const int exponent = outer_->exponent_to_remove(b, largest);
  scale(b, -exponent);
  scale(x, -exponent);
  if (largest > 0) ladder_->begin(b, solve_notes);
  if (largest == 0 || (options_.project_source && norm(context_, b.data(), b.count()) == 0)) {
    x.zero();
    return {};
  }

  const OuterLimits limits{options_.tolerance, std::ldexp(options_.absolute_tolerance, -exponent),
                           options_.max_iterations};
  const int restart = outer_->restart();
  OuterResult result = outer_->solve(b, x, *ladder_, limits, observer);
  if (outer_->restart() < restart) {
    notes_.push_back(
        fmt::format("Memory held only {0} directions, so the outer iteration restarts every {0} steps.",
                    outer_->restart()));
  }
  recheck_at_true_scale(b, x, exponent, limits, result);
  if (result.reason == Reason::precision_limit) {
    solve_notes.emplace_back(
        "The limit of FP64 was reached: rounding x to 53 bits leaves a residual of about this size.");
  }
  if (!order.empty()) {
    launch(context_, x.count(), Scatter<W>{b.data(), x.data(), order.data()});
    x.swap(b);
  }
  return result;
}

template class PreparedSystem<double>;
template class PreparedSystem<ComplexDouble>;

}  // namespace vpgcr

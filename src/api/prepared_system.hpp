#pragma once

#include "api/ladder.hpp"
#include "api/problem.hpp"

namespace vpgcr {

/// A matrix with all that is set up for it. It solves for one right-hand side in the back end's memory.
template <class W>
class PreparedSystem {
 public:
  PreparedSystem(Context& context, Upload<W> input, const Options& options);

  /// Throws, with nothing changed, if the values are refused. `refresh` must follow.
  void replace_values(Upload<W> input) { problem_.update(std::move(input)); }
  /// Sets up for the present values. If it throws, this object is of no further use.
  void refresh();

  /// `b` and `x` are in the caller's numbering, and finite. `largest` is b's largest magnitude.
  OuterResult solve(Buffer<W> b, double largest, Buffer<W>& x,
                    const typename OuterIteration<W>::Observer& observer, Notes& solve_notes);

  [[nodiscard]] const Csr<W>& matrix() const { return problem_.a.csr; }
  [[nodiscard]] const Method& method() const { return ladder_->method(); }
  /// Those that hold for every right-hand side.
  [[nodiscard]] const Notes& notes() const { return notes_; }

 private:
  void scale(Buffer<W>& vector, int exponent);
  void recheck_at_true_scale(const Buffer<W>& b, Buffer<W>& x, int exponent, const OuterLimits& limits,
                             OuterResult& result);

  Context& context_;
  const Options& options_;
  Notes notes_;
  Problem<W> problem_;
  std::optional<OuterIteration<W>> outer_;
  std::optional<Ladder<W>> ladder_;
};

}  // namespace vpgcr

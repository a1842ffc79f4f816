#pragma once

#include <vector>

namespace vpgcr {

/// What an iteration has cost, and what it is on course to cost, in the predicted seconds of `Costs`.
class Pace {
 public:
  /// Before each call of the outer iteration.
  void begin_run() { marks_.clear(); }
  /// `waiting` right-hand sides follow the present ones.
  void begin_solve(int present, int waiting);
  /// Before each step. `needed` is the factor by which the residual has yet to fall.
  void mark(double needed);
  void add_step(double seconds, int inner_steps) {
    spent_ += seconds;
    ++all_steps_;
    inner_steps_ += inner_steps;
  }

  [[nodiscard]] double spent() const { return spent_; }
  /// Further solves. A caller who has solved many times is taken to solve as often again.
  [[nodiscard]] int expected() const { return present_ - 1 + waiting_ + done_; }
  [[nodiscard]] int steps() const { return static_cast<int>(marks_.size()); }
  /// Whether this run will take no more steps than multigrid usually does, and few others are to be expected.
  [[nodiscard]] bool is_usual() const;
  /// Whether this solve, with its corrections, is on course for several times that.
  [[nodiscard]] bool is_overdue() const;
  /// The same for the steps of long inner solves.
  [[nodiscard]] bool are_inner_steps_overdue() const;
  /// The rest of this solve, and what those to be expected would cost beyond `each_with_factors`. Only
  /// `trusted_share` of their own cost counts.
  [[nodiscard]] double still_to_spend(double each_with_factors, double trusted_share) const;

 private:
  struct Mark {
    double digits;  ///< Still to gain.
    double spent;
  };
  /// The rest of this run at the pace of its later half, in multiples of that half.
  [[nodiscard]] double halves_to_go() const;
  [[nodiscard]] const Mark& halfway() const { return marks_[(marks_.size() - 1) / 2]; }

  std::vector<Mark> marks_;
  double spent_ = 0;        ///< On the present right-hand sides.
  int all_steps_ = 0;       ///< The same.
  double inner_steps_ = 0;  ///< The same.
  double spent_on_done_ = 0;
  int present_ = 1;
  int waiting_ = 0;
  int done_ = -1;  ///< The first solve makes it zero.
};

}  // namespace vpgcr

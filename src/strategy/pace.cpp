#include "strategy/pace.hpp"

#include "strategy/thresholds.hpp"

namespace vpgcr {

void Pace::begin_solve(int present, int waiting) {
  done_ += present_;
  spent_on_done_ += spent_;
  present_ = present;
  waiting_ = waiting;
  spent_ = 0;
  all_steps_ = 0;
  inner_steps_ = 0;
}

void Pace::mark(double needed) { marks_.push_back({std::max(-std::log10(needed), 0.0), spent_}); }

double Pace::halves_to_go() const {
  const double gained = halfway().digits - marks_.back().digits;
  return gained > 0 ? marks_.back().digits / gained : INFINITY;
}

bool Pace::is_usual() const {
  if (expected() >= threshold::many_solves) return false;
  const int half = steps() / 2;
  return steps() < threshold::steps_to_judge ||
         steps() + half * halves_to_go() <= threshold::usual_multigrid_steps;
}

bool Pace::is_overdue() const {
  const int taken = all_steps_ / present_;
  if (taken < threshold::usual_multigrid_steps || steps() < threshold::steps_to_judge) return false;
  const int half = steps() / 2;
  return taken + half * halves_to_go() > threshold::overdue_multigrid_steps;
}

bool Pace::are_inner_steps_overdue() const {
  return steps() > 0 && inner_steps_ / present_ * (1 + halves_to_go()) > threshold::overdue_multigrid_steps;
}

double Pace::still_to_spend(double each_with_factors, double trusted_share) const {
  if (marks_.size() < 2) return 0;
  const double at_this_pace = (marks_.back().spent - halfway().spent) * halves_to_go();
  const double rest = std::min(at_this_pace, threshold::farthest_forecast * spent_);
  // A short plateau in this solve would otherwise be counted once for each of the others.
  const double mean_so_far = done_ > 0 ? spent_on_done_ / done_ : INFINITY;
  const double each = trusted_share * std::min((spent_ + rest) / present_, mean_so_far);
  const int others = expected() < threshold::many_solves ? waiting_ : waiting_ + done_;
  return rest + others * (each - each_with_factors) - (present_ - 1) * each_with_factors;
}

}  // namespace vpgcr

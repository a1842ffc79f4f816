#include "strategy/pace.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace vpgcr::test {
namespace {

constexpr int digits = 8;

/// Each step takes a second, and gains a digit if it may.
void take_steps(Pace& pace, int steps, bool gain) {
  pace.begin_solve(1, 0);
  pace.begin_run();
  for (int step = 0; step < steps; ++step) {
    pace.mark(std::pow(10.0, (gain ? step : 0) - digits));
    pace.add_step(1, 1);
  }
}

TEST(Pace, APlateauIsNotHeldAgainstTheSolvesToCome) {
  constexpr int solves = 50;
  Pace pace;
  for (int solve = 0; solve < solves; ++solve) take_steps(pace, digits, true);
  take_steps(pace, 6, false);
  // Factors that solve no faster can save only the rest of this solve.
  const double rest = pace.still_to_spend(digits, 1);
  EXPECT_LE(rest, 3 * 6);
  EXPECT_DOUBLE_EQ(pace.still_to_spend(1, 1), rest + solves * (digits - 1));
  EXPECT_DOUBLE_EQ(pace.still_to_spend(1, 0.5), rest + solves * (0.5 * digits - 1));
}

}  // namespace
}  // namespace vpgcr::test

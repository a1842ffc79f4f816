// Each inner solver, preconditioner and precision by name, and the automatic choice among them.

#include <algorithm>
#include <cmath>

#include "support.hpp"

namespace vpgcr::test {
namespace {

using namespace std::complex_literals;
using enum InnerSolver;

using Methods = OnDevice;
VPGCR_ON_BOTH_DEVICES(Methods);

/// The outer iteration converges around nearly any inner method, so only the steps show a broken one.
struct Bounds {
  Preconditioner preconditioner;
  int applications;  ///< Outer steps, with no inner solver.
  int cg_or_gmres;   ///< Inner steps in all.
  int bicgstab;
};

constexpr Bounds bounds_on_grids[] = {
    {Preconditioner::none, 60, 85, 45},      {Preconditioner::jacobi, 60, 85, 45},
    {Preconditioner::chebyshev, 19, 27, 15}, {Preconditioner::ilu, 29, 42, 24},
    {Preconditioner::amg, 10, 13, 8},        {Preconditioner::lu, 1, 1, 1},
};

/// BF16 keeps so little of the matrix that an inner solver has to be restarted more often.
double bf16_allowance(Preconditioner preconditioner, InnerSolver inner) {
  if (preconditioner == Preconditioner::ams) return 1;
  return preconditioner == Preconditioner::amg || inner == jor || inner == sor ? 1.15 : 1.45;
}

template <class S>
void expect_within_bounds(const Options& base, const CsrMatrix<S>& a, const std::vector<S>& b,
                          const Auxiliary<S>& auxiliary, InnerSolver inner, Preconditioner preconditioner,
                          int most_steps) {
  for (const Precision precision : named_precisions) {
    if (preconditioner == Preconditioner::lu && precision != Precision::fp64) continue;
    Options options = base;
    options.inner_precision = precision;
    options.inner_solver = inner;
    options.preconditioner = preconditioner;
    options.inner_tolerance = 0.01;
    options.inner_max_iterations = 500;
    SCOPED_TRACE(describe(options));
    const Report report = solve(options, a, b, auxiliary).report;
    EXPECT_TRUE(converged(report));
    EXPECT_EQ(report.inner_solver, inner);
    EXPECT_EQ(report.preconditioner, preconditioner);
    const double allowance =
        precision == Precision::bf16 && inner != none ? bf16_allowance(preconditioner, inner) : 1;
    EXPECT_LE(report.inner_iterations, allowance * most_steps);
    // Each outer step gains what its inner solve did, less what rounding the matrix costs.
    if (inner != none) {
      EXPECT_LE(report.iterations, precision <= Precision::fp32 ? 5 : 7);
    }
  }
}

template <class S>
void expect_every_method_works(const Options& options, const CsrMatrix<S>& a, bool suits_cg) {
  const std::vector<S> b = random_vector<S>(a.rows);
  for (const Bounds& bounds : bounds_on_grids) {
    expect_within_bounds(options, a, b, {}, none, bounds.preconditioner, bounds.applications);
    if (suits_cg) expect_within_bounds(options, a, b, {}, cg, bounds.preconditioner, bounds.cg_or_gmres);
    expect_within_bounds(options, a, b, {}, gmres, bounds.preconditioner, bounds.cg_or_gmres);
    expect_within_bounds(options, a, b, {}, bicgstab, bounds.preconditioner, bounds.bicgstab);
  }
  expect_within_bounds(options, a, b, {}, jor, Preconditioner::jacobi, 420);
  expect_within_bounds(options, a, b, {}, sor, Preconditioner::jacobi, 210);
}

template <class S>
void expect_ams_works(const Options& options, const LinearSystem<S>& system, const Bounds& bounds) {
  for (const InnerSolver inner : {none, cg, gmres, bicgstab}) {
    const int most_steps = inner == none       ? bounds.applications
                           : inner == bicgstab ? bounds.bicgstab
                                               : bounds.cg_or_gmres;
    expect_within_bounds(options, system.matrix, system.rhs.values, system.auxiliary(), inner,
                         Preconditioner::ams, most_steps);
  }
}

/// The stencil (1, -4, 6, -4, 1), whose condition grows as the fourth power of its size.
CsrMatrix<double> beam(Index rows) {
  const auto t = tridiagonal(rows);
  Rows<double> square = dense(t);
  for (Vector& row : square) row = scaled(multiply(t, row), 1 / 3.0);
  return sparse(square);
}

constexpr Index side = 24;

TEST_P(Methods, RealSymmetric) { expect_every_method_works(on_device(), grid(side, 0.2), true); }

TEST_P(Methods, RealGeneral) { expect_every_method_works(on_device(), grid(side, 0.2, 0.8, 1.2), false); }

TEST_P(Methods, Hermitian) {
  const Complex phase = std::polar(1.0, 0.1);
  expect_every_method_works(on_device(), grid<Complex>(side, 0.2, phase, std::conj(phase)), true);
}

TEST_P(Methods, ComplexSymmetric) { expect_every_method_works(on_device(), grid(side, 0.15 + 0.3i), true); }

TEST_P(Methods, ComplexGeneral) {
  expect_every_method_works(on_device(), grid<Complex>(side, 0.2 + 0.2i, 0.8 + 0.1i, 1.1), false);
}

TEST_P(Methods, NegativeDefinite) {
  auto a = grid(side, 0.2);
  a.values = scaled(a.values, -1);
  expect_every_method_works(on_device(), a, true);
}

TEST_P(Methods, AmsOnRealEdges) {
  expect_ams_works(on_device(), gallery("definite:8"), {Preconditioner::ams, 12, 14, 9});
}

TEST_P(Methods, AmsOnComplexEdges) {
  expect_ams_works(on_device(), gallery<Complex>("eddy:8"), {Preconditioner::ams, 25, 31, 15});
}

TEST_P(Methods, InnerSolveEndsOnItsStepLimit) {
  const auto a = grid(side);
  for (const InnerSolver inner : {jor, sor, cg, bicgstab, gmres}) {
    const Options options = on_device({.inner_solver = inner,
                                       .preconditioner = Preconditioner::jacobi,
                                       .max_iterations = 4,
                                       .inner_tolerance = 1e-6,
                                       .inner_max_iterations = 3});
    EXPECT_EQ(solve(options, a, random_vector(a.rows)).report.inner_iterations, 12) << describe(options);
  }
}

TEST_P(Methods, InnerSolveEndsOnItsTolerance) {
  // Its diagonal is constant, so scaling leaves the inner residual's norm as it is.
  auto a = tridiagonal(400);
  std::replace(a.values.begin(), a.values.end(), 2.0, 2.2);
  for (const InnerSolver inner : {jor, sor, cg, bicgstab, gmres}) {
    for (const double tolerance : {1e-2, 1e-5}) {
      const Options options = on_device({.inner_precision = Precision::fp64,
                                         .inner_solver = inner,
                                         .preconditioner = Preconditioner::jacobi,
                                         .max_iterations = 1,
                                         .inner_tolerance = tolerance,
                                         .inner_max_iterations = 1000});
      SCOPED_TRACE(describe(options));
      const double residual = solve(options, a, random_vector(a.rows)).residual;
      EXPECT_LE(residual, tolerance);
      EXPECT_GE(residual, 0.05 * tolerance);
    }
  }
}

TEST_P(Methods, OverRelaxationSpeedsUpSor) {
  const auto a = grid(12);
  const auto steps = [&](double weight) {
    const Options options = on_device({.inner_solver = sor, .relaxation_weight = weight});
    const Report report = solve(options, a, random_vector(a.rows)).report;
    EXPECT_TRUE(converged(report));
    return report.inner_iterations;
  };
  EXPECT_LT(steps(1.6), steps(0.8));
}

TEST_P(Methods, PreconditionerIsBuiltFromItsOwnMatrix) {
  const auto a = grid(side, 0.05, 0.95, 1.05);
  const auto model = grid(side, 0.1);
  const Vector b = random_vector(a.rows);
  const Auxiliary<double> auxiliary{.preconditioner_matrix = model.view()};
  // One application of an exact factorisation gives a multiple of the model's solution.
  const auto first =
      solve(on_device({.preconditioner = Preconditioner::lu, .max_iterations = 1}), a, b, auxiliary);
  const Vector image = multiply(model, first.x);
  EXPECT_LE(relative_error(scaled(image, norm(b) / norm(image)), b), 1e-10);

  for (const Bounds& bounds : bounds_on_grids) {
    const Options options = on_device({.inner_precision = Precision::fp64,
                                       .inner_solver = gmres,
                                       .preconditioner = bounds.preconditioner,
                                       .inner_tolerance = 1e-3,
                                       .inner_max_iterations = 200});
    const Report report = solve(options, a, b, auxiliary).report;
    EXPECT_TRUE(converged(report));
    // So few steps are enough only if the inner solver works on A itself.
    EXPECT_LE(report.iterations, 4) << describe(options);
  }
}

TEST_P(Methods, ChoiceFollowsTheMatrixAndIsExplained) {
  const auto choice = [&](const CsrMatrix<double>& a) {
    return solve(on_device(), a, random_vector(a.rows)).report;
  };
  const Report nodal = choice(grid(side));
  EXPECT_EQ(nodal.preconditioner, Preconditioner::amg);
  EXPECT_TRUE(has_note(nodal, "amg"));
  EXPECT_FALSE(has_note(nodal, "--gradient"));
  EXPECT_EQ(choice(grid(side, 4.0)).inner_solver, cg);
  const Report general = choice(grid(side, 4.0, 0.5, 1.0));
  EXPECT_EQ(general.inner_solver, bicgstab);
  EXPECT_TRUE(has_note(general, "not symmetric"));
}

TEST_P(Methods, StallRaisesThePrecision) {
  const auto a = beam(400);
  const Options options =
      on_device({.tolerance = 1e-5, .inner_solver = cg, .preconditioner = Preconditioner::jacobi});
  const Report report = solve(options, a, Vector(a.rows, 1)).report;
  EXPECT_TRUE(converged(report));
  EXPECT_EQ(report.inner_precision, Precision::fp64);
  EXPECT_TRUE(has_note(report, "in fp32 stalled; going on with cg with jacobi in fp64"));
}

TEST_P(Methods, StallBringsAStrongerPreconditioner) {
  const auto a = reorder_rows(grid(side), shuffled_order(side * side));
  const Report report = solve(on_device(), a, random_vector(a.rows)).report;
  EXPECT_TRUE(converged(report));
  EXPECT_TRUE(report.preconditioner == Preconditioner::direct || report.preconditioner == Preconditioner::lu);
  EXPECT_TRUE(has_note(report, "; going on with"));
  EXPECT_TRUE(std::is_sorted(report.history.rbegin(), report.history.rend())) << "x was not kept";
}

TEST_P(Methods, NamedPrecisionIsBlamedAndNotRaised) {
  const auto a = beam(400);
  const Options options = on_device({.tolerance = 1e-5,
                                     .inner_precision = Precision::bf16,
                                     .inner_solver = cg,
                                     .preconditioner = Preconditioner::jacobi,
                                     .restart = 10});
  const Report report = solve(options, a, Vector(a.rows, 1)).report;
  EXPECT_EQ(report.status, Status::stagnated);
  EXPECT_EQ(report.reason, Reason::inner_precision);
}

TEST_P(Methods, LimitOfFp64IsRecognisedPromptly) {
  const auto a = grid(side);
  for (const double tolerance : {1e-18, 0.0}) {
    for (const Options& options : in_each_precision({.tolerance = tolerance})) {
      const auto solution = solve(options, a, random_vector(a.rows));
      SCOPED_TRACE(describe(options) + describe(solution.report));
      EXPECT_EQ(solution.report.reason, Reason::precision_limit);
      EXPECT_LE(solution.residual, 1e-14);
      EXPECT_LE(solution.report.iterations, 27);
    }
  }
}

TEST_P(Methods, ShuffledEdgesAreRenumberedOutOfSight) {
  const auto system = gallery("definite:24");
  const std::vector<Index> order = shuffled_order(system.matrix.rows);
  std::vector<Index> places(order.size());
  LinearSystem<double> shuffled{reorder_rows(system.matrix, order), system.rhs,
                                reorder_rows(system.gradient.value(), order), system.coordinates};
  for (Index row = 0; row < system.matrix.rows; ++row) {
    places[order[row]] = row;
    shuffled.rhs.values[row] = system.rhs.values[order[row]];
  }
  for (Index& column : shuffled.matrix.column_indices) column = places[column];

  Solver<double> solver(on_device());
  solver.compute(shuffled.matrix.view(), shuffled.auxiliary());
  const auto first = solve(solver, shuffled.matrix, shuffled.rhs.values);
  EXPECT_TRUE(converged(first.report));
  EXPECT_TRUE(has_note(first.report, "renumbered"));
  EXPECT_LE(first.report.iterations, 15);

  const auto again = solve(solver, shuffled.matrix, shuffled.rhs.values, scaled(first.x, 1 + 1e-6));
  EXPECT_TRUE(converged(again.report));
  ASSERT_GT(again.report.iterations, 0);
  EXPECT_LE(again.report.history[0], 1e-6);
}

}  // namespace
}  // namespace vpgcr::test

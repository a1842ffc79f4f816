// Inputs that are known to trip solvers, each with its right outcome.

#include <algorithm>
#include <cmath>
#include <limits>

#include "support.hpp"

namespace vpgcr::test {
namespace {

using namespace std::complex_literals;

using Inputs = OnDevice;
VPGCR_ON_BOTH_DEVICES(Inputs);

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

/// A named precision may fail, if it says so.
bool must_converge(const Options& options, const Report& report) {
  return options.inner_precision == Precision::automatic || report.converged();
}

template <class S>
void expect_solved(const std::vector<Options>& choices, const CsrMatrix<S>& a, const std::vector<S>& exact,
                   double error = 1e-6) {
  for (const Options& options : choices) {
    SCOPED_TRACE(describe(options));
    const Solution<S> solution = solve(options, a, multiply(a, exact));
    if (!must_converge(options, solution.report)) continue;
    EXPECT_TRUE(converged(solution.report));
    EXPECT_LE(relative_error(solution.x, exact), error);
  }
}

/// b plus a gradient of 1e-3 of its norm. The potential is zero on the walls, whose edges are not unknowns.
Vector with_gradient_added(const LinearSystem<double>& system) {
  const DenseMatrix<double>& xyz = system.coordinates.value();
  Vector potential = random_vector(xyz.rows);
  for (std::size_t i = 0; i < xyz.values.size(); ++i)
    if (std::abs(xyz.values[i] - 0.5) > 0.499) potential[i % xyz.rows] = 0;
  const Vector gradient = multiply(system.gradient.value(), potential);
  Vector b = system.rhs.values;
  const double factor = 1e-3 * norm(b) / norm(gradient);
  for (std::size_t i = 0; i < b.size(); ++i) b[i] += factor * gradient[i];
  return b;
}

CsrMatrix<double> triangle(const CsrMatrix<double>& a, Storage storage) {
  Rows<double> rows = dense(a);
  for (Index i = 0; i < a.rows; ++i)
    for (Index j = 0; j < i; ++j) (storage == Storage::upper ? rows[i][j] : rows[j][i]) = 0;
  return sparse(rows);
}

TEST_P(Inputs, ZeroSourceGivesZeroWhateverTheGuess) {
  for (const Options& options : in_each_precision()) {
    const auto solution = solve(options, tridiagonal(20), Vector(20), {}, scaled(random_vector(20), 1e200));
    EXPECT_TRUE(converged(solution.report));
    EXPECT_EQ(solution.x, Vector(20));
    EXPECT_EQ(solution.report.iterations, 0);
    EXPECT_EQ(solution.report.relative_residual, 0);
  }
}

TEST_P(Inputs, ExactGuessIsKept) {
  const auto a = grid(6);
  const Vector exact = random_vector(a.rows);
  for (const Options& options : in_each_precision()) {
    const auto solution = solve(options, a, multiply(a, exact), {}, exact);
    EXPECT_TRUE(converged(solution.report));
    EXPECT_EQ(solution.report.iterations, 0);
    EXPECT_EQ(solution.x, exact);
  }
}

TEST_P(Inputs, TwiceTheIdentityTakesOneStep) {
  const auto a = sparse<Complex>({{2, 0, 0}, {0, 2, 0}, {0, 0, 2}});
  // The squares of the second b sum to zero, which is a breakdown for COCG.
  for (const ComplexVector& b : {ComplexVector{1.0 + 2i, -3i, 4}, {1, 1i, 0}, random_vector<Complex>(3)}) {
    for (const Options& options : in_each_precision()) {
      SCOPED_TRACE(describe(options));
      const auto solution = solve(options, a, b);
      EXPECT_TRUE(converged(solution.report));
      // A named precision below FP64 rounds b on its way in.
      const bool is_exact = options.inner_precision <= Precision::fp64;
      EXPECT_LE(solution.report.iterations, is_exact ? 1 : 2);
    }
  }
}

TEST_P(Inputs, OneByOneTakesOneStep) {
  for (const Options& options : in_each_precision()) {
    for (const Complex entry : {Complex(3), Complex(-1e-20), 7i}) {
      const auto solution = solve(options, sparse<Complex>({{entry}}), {0.1 - 0.7i});
      EXPECT_TRUE(converged(solution.report));
      EXPECT_EQ(solution.report.iterations, 1) << describe(options) << ", A = " << entry;
    }
    EXPECT_NEAR(solve(options, sparse({{-4}}), {2}).x[0], -0.5, 1e-15);
  }
}

TEST_P(Inputs, HilbertMatrixIsNotClaimedSolved) {
  Vector b(12);
  b.back() = 1;
  for (const Options& options : in_each_precision({.tolerance = 1e-10})) {
    const auto solution = solve(options, sparse(hilbert(12)), b);
    EXPECT_FALSE(converged(solution.report));
    EXPECT_LE(solution.residual, 1);
  }
}

TEST_P(Inputs, IterationLimitKeepsTheBestX) {
  const auto a = grid(30);
  for (const Options& options : in_each_precision({.max_iterations = 3, .restart = 2})) {
    const auto solution = solve(options, a, random_vector(a.rows));
    EXPECT_EQ(solution.report.status, Status::iteration_limit);
    ASSERT_EQ(solution.report.iterations, 3);
    EXPECT_LT(solution.residual, solution.report.history[1]);
  }
}

TEST_P(Inputs, ComplexSymmetricOfOrderThreeTakesThreeSteps) {
  const auto a = sparse<Complex>({{4.0 + 1i, 1.0 - 2i, 0}, {1.0 - 2i, 3.0 - 1i, 2i}, {0, 2i, 5.0 + 2i}});
  for (const InnerSolver inner : {InnerSolver::automatic, InnerSolver::none}) {
    for (const Options& options :
         in_each_precision({.inner_solver = inner, .preconditioner = Preconditioner::none})) {
      SCOPED_TRACE(describe(options));
      const auto solution = solve(options, a, {6.0 + 2i, 4.0 + 3i, 5.0 - 3i});
      EXPECT_LE(relative_error(solution.x, {1, 1i, 1.0 - 1i}), 1e-7);
      EXPECT_LE(solution.report.iterations, 3);
    }
  }
}

TEST_P(Inputs, OrderWithinRowsDoesNotMatter) {
  const auto sorted = grid(9, 0.1, 0.8, 1.2);
  auto reversed = sorted;
  auto diagonal_first = sorted;
  for (Index row = 0; row < sorted.rows; ++row) {
    const Index first = sorted.row_offsets[row];
    const Index last = sorted.row_offsets[row + 1] - 1;
    for (Index e = first; e <= last; ++e) {
      reversed.column_indices[first + last - e] = sorted.column_indices[e];
      reversed.values[first + last - e] = sorted.values[e];
      if (sorted.column_indices[e] != row) continue;
      std::swap(diagonal_first.column_indices[first], diagonal_first.column_indices[e]);
      std::swap(diagonal_first.values[first], diagonal_first.values[e]);
    }
  }
  const Vector b = random_vector(sorted.rows);
  for (const Options& options : in_each_precision()) {
    const auto expected = solve(options, sorted, b);
    EXPECT_TRUE(converged(expected.report));
    EXPECT_EQ(solve(options, reversed, b).x, expected.x);
    EXPECT_EQ(solve(options, diagonal_first, b).x, expected.x);
  }
}

TEST_P(Inputs, RepeatedEntriesAreSummedFirst) {
  const CsrMatrix<double> repeated{3,
                                   3,
                                   {0, 3, 7, 10},
                                   {0, 1, 0, 0, 1, 1, 2, 1, 1, 2},
                                   {1e6 + 2, -1, -1e6, -1, -1e6, 1e6 + 2, -1, 3, -4, 2}};
  for (const Options& options : in_each_precision()) {
    const auto solution = solve(options, repeated, {1, 2, 3});
    EXPECT_TRUE(converged(solution.report));
    EXPECT_EQ(solution.x, solve(options, tridiagonal(3), {1, 2, 3}).x);
  }
}

TEST_P(Inputs, ZeroDiagonalsAreSolved) {
  expect_solved(in_each_precision(), sparse({{2, 0, 1}, {0, 2, 1}, {1, 1, 0}}), {1, 2, 3});
  expect_solved(in_each_precision(), sparse({{0, 1}, {-1, 0}}), {1, 2});
  expect_solved(in_each_precision(), CsrMatrix<double>{2, 2, {0, 2, 4}, {0, 1, 0, 1}, {0, 1, 1, 0}}, {0, 1});
  expect_solved(in_each_precision(), reorder_rows(grid(8), shuffled_order(64)), random_vector(64));
}

TEST_P(Inputs, SaddlePointWithASourceOnlyInItsConstraintsIsSolved) {
  Rows<double> rows = dense(grid(8));
  rows.resize(66);
  for (Vector& row : rows) row.resize(66);
  rows[64][3] = rows[3][64] = rows[65][40] = rows[40][65] = 1;
  Vector b(66);
  b[64] = b[65] = 1;
  EXPECT_TRUE(converged(solve(on_device(), sparse(rows), b).report));
}

TEST_P(Inputs, SourceWhoseSquaresSumToZeroIsSolved) {
  // COCG breaks down in its first step.
  const auto a = sparse<Complex>({{2.0 + 1i, 0.5}, {0.5, 2.0 + 1i}});
  EXPECT_TRUE(converged(solve(on_device(), a, {1, 1i}).report));
  EXPECT_TRUE(converged(solve(on_device(), sparse<Complex>({{1i, 0}, {0, 1i}}), {1, 1i}).report));
}

TEST_P(Inputs, FloatingPotentialIsSolvedOnlyForABalancedSource) {
  auto a = tridiagonal(300);
  a.values.front() = a.values.back() = 1;
  Vector b(a.rows);
  b.front() = 1;
  b.back() = -1;
  EXPECT_TRUE(converged(solve(on_device(), a, b).report));
  b.back() = -0.9;
  EXPECT_EQ(solve(on_device(), a, b).report.reason, Reason::incompatible_source);
}

TEST_P(Inputs, PlainGcrRecoversFromBreakdown) {
  for (const Options& options :
       in_each_precision({.inner_solver = InnerSolver::none, .preconditioner = Preconditioner::none}))
    EXPECT_TRUE(converged(solve(options, sparse({{0, 1}, {-1, 0}}), {1, 2}).report));
}

TEST_P(Inputs, PenaltyRowsDoNotHideTheInterior) {
  for (const double penalty : {1e12, 1e30, 1e200}) {
    auto a = tridiagonal(50);
    a.values.front() = a.values.back() = penalty;
    Vector b(50);
    b.front() = penalty;
    b.back() = 2 * penalty;
    for (const Options& options : in_each_precision()) {
      SCOPED_TRACE(describe(options) + ", penalty " + testing::PrintToString(penalty));
      const auto solution = solve(options, a, b);
      if (!must_converge(options, solution.report)) continue;
      EXPECT_TRUE(converged(solution.report));
      Vector line(50);
      for (int i = 0; i < 50; ++i) line[i] = 1 + i / 49.0;
      EXPECT_LE(relative_error(solution.x, line), 1e-5);
    }
  }
}

TEST_P(Inputs, UnitsChangeNeitherAccuracyNorSteps) {
  // Multigrid is chosen for the first, and BiCGSTAB for the second.
  for (const auto& a : {grid(20), grid(10, 1.0, -0.5, 1.0)}) {
    const Vector b = random_vector(a.rows);
    for (const Options& options : in_each_precision()) {
      const auto unscaled = solve(options, a, b);
      for (const double factor : {1e-200, 1e-30, 1e-14, 1e30, 1e200}) {
        SCOPED_TRACE(describe(options) + ", factor " + testing::PrintToString(factor));
        auto scaled_a = a;
        scaled_a.values = scaled(a.values, factor);
        const auto expect_alike = [&](const Solution<double>& solution, double factor_of_x) {
          EXPECT_TRUE(converged(solution.report));
          EXPECT_LE(relative_error(solution.x, scaled(unscaled.x, factor_of_x)), 1e-6);
          EXPECT_NEAR(solution.report.iterations, unscaled.report.iterations, 2);
        };
        expect_alike(solve(options, scaled_a, b), 1 / factor);
        expect_alike(solve(options, a, scaled(b, factor)), factor);
        expect_alike(solve(options, scaled_a, scaled(b, factor)), 1);
      }
    }
  }
}

TEST_P(Inputs, SolutionBeyondTheRangeOfFp64IsNotClaimed) {
  for (const double factor : {1e-200, 1e200}) {
    auto a = tridiagonal(10);
    a.values = scaled(a.values, factor);
    EXPECT_FALSE(converged(solve(on_device(), a, Vector(10, 1 / factor)).report));
  }
}

TEST_P(Inputs, EntriesBeyondTheRangeOfFp16Converge) {
  auto a = grid(8, 1.0);
  const auto unit = [](Index i) { return i < 32 ? 1e3 : 1e-5; };
  for (Index row = 0; row < a.rows; ++row)
    for (Index e = a.row_offsets[row]; e < a.row_offsets[row + 1]; ++e)
      a.values[e] *= unit(row) * unit(a.column_indices[e]);
  for (const Options& options : in_each_precision())
    EXPECT_TRUE(converged(solve(options, a, multiply(a, random_vector(a.rows))).report));
}

TEST_P(Inputs, SeventyThousandOnesConvergeInFp16) {
  auto a = tridiagonal(70000);
  std::replace(a.values.begin(), a.values.end(), 2.0, 3.0);
  EXPECT_TRUE(converged(solve(on_device({.inner_precision = Precision::fp16}), a, Vector(a.rows, 1)).report));
}

TEST_P(Inputs, SingularCurlCurlWithCompatibleSourceConverges) {
  const auto system = gallery("magnet:8");
  for (const Options& options : in_each_precision()) {
    EXPECT_TRUE(converged(solve(options, system.matrix, system.rhs.values, system.auxiliary()).report));
    const Report alone = solve(options, system.matrix, system.rhs.values).report;
    EXPECT_TRUE(converged(alone));
  }
}

TEST_P(Inputs, IncompatibleSourceEndsPromptlyGivenTheGradient) {
  const auto system = gallery("magnet:8");
  for (const Options& options : in_each_precision()) {
    const auto solution = solve(options, system.matrix, with_gradient_added(system), system.auxiliary());
    SCOPED_TRACE(describe(options) + describe(solution.report));
    EXPECT_EQ(solution.report.reason, Reason::incompatible_source);
    EXPECT_TRUE(has_note(solution.report, "--project-source"));
    EXPECT_LE(solution.report.iterations, 132);
    EXPECT_LE(solution.residual, 2e-3);
  }
}

TEST_P(Inputs, IncompatibleSourceEndsPromptlyWithoutTheGradient) {
  const auto system = gallery("magnet:8");
  for (const Options& options : in_each_precision()) {
    const auto solution = solve(options, system.matrix, with_gradient_added(system));
    SCOPED_TRACE(describe(options) + describe(solution.report));
    EXPECT_FALSE(solution.report.converged());
    EXPECT_LE(solution.report.iterations, 318);
    if (options.inner_precision != Precision::automatic) continue;
    EXPECT_EQ(solution.report.reason, Reason::incompatible_source);
    EXPECT_LE(solution.residual, 0.1);
  }
}

TEST_P(Inputs, ProjectionRemovesTheIncompatiblePart) {
  const auto system = gallery("magnet:8");
  const Vector b = with_gradient_added(system);
  for (const Options& options : in_each_precision({.project_source = true})) {
    Solver<double> solver(options);
    Vector x(b.size());
    EXPECT_TRUE(converged(solver.compute(system.matrix.view(), system.auxiliary()).solve(b, x)));
    EXPECT_TRUE(has_note(solver.report(), "1.00e-03"));
    EXPECT_LE(relative_residual(system.matrix, system.rhs.values, x), 1.1e-8);
  }
}

TEST_P(Inputs, EmptyRowsAreNamed) {
  const auto a = sparse({{2, 0, -1}, {0, 0, 0}, {-1, 0, 2}});
  for (const Options& options : in_each_precision()) {
    EXPECT_TRUE(converged(solve(options, a, {1, 0, 3}).report));
    const Report report = solve(options, a, {1, 1, 3}).report;
    EXPECT_EQ(report.reason, Reason::incompatible_source);
    EXPECT_TRUE(has_note(report, "empty rows (2"));
  }
}

TEST_P(Inputs, MatrixWithoutEntriesMeetsOnlyAZeroSource) {
  const CsrMatrix<double> a{2, 2, {0, 0, 0}};
  EXPECT_TRUE(converged(solve(on_device(), a, {0, 0}).report));
  EXPECT_EQ(solve(on_device(), a, {1, 0}).report.reason, Reason::incompatible_source);
}

TEST_P(Inputs, FewDenseRowsAreSolved) {
  // A grid bordered by three circuit unknowns, each coupled to every node.
  const Index nodes = 1600;
  Rows<double> rows = dense(grid(40, 0.05));
  rows.resize(nodes + 3);
  for (Vector& row : rows) row.resize(nodes + 3);
  Random random(3);
  for (Index border = nodes; border < nodes + 3; ++border) {
    rows[border][border] = 10;
    for (Index node = 0; node < nodes; ++node)
      rows[border][node] = rows[node][border] = 0.01 * random.value();
  }
  const auto a = sparse(rows);
  const Vector b = random_vector(a.rows);
  for (const Preconditioner preconditioner :
       {Preconditioner::automatic, Preconditioner::jacobi, Preconditioner::ilu})
    for (const Options& options : in_each_precision({.preconditioner = preconditioner}))
      EXPECT_TRUE(converged(solve(options, a, b).report)) << describe(options);
}

TEST_P(Inputs, TriangleMarkedFullIsWarnedOf) {
  const Vector b = random_vector(25);
  for (const Options& options : in_each_precision()) {
    for (const Storage storage : {Storage::upper, Storage::lower})
      EXPECT_TRUE(has_note(solve(options, triangle(grid(5), storage), b).report, "--storage"));
    EXPECT_FALSE(has_note(solve(options, grid(5), b).report, "--storage"));
  }
}

TEST_P(Inputs, TriangleMarkedAsSuchGivesTheBitsOfTheWhole) {
  const auto a = grid(9);
  const Vector b = random_vector(a.rows);
  const auto whole = solve(on_device(), a, b);
  for (const Storage storage : {Storage::upper, Storage::lower}) {
    Solver<double> solver(on_device({.storage = storage}));
    const auto half = triangle(a, storage);
    EXPECT_EQ(solve(solver.compute(half.view()), a, b).x, whole.x);
    EXPECT_TRUE(refuses([&] { solver.compute(a.view()); }, ErrorCode::invalid_input, "triangle"));
  }
}

TEST_P(Inputs, ComplexTriangleIsMirroredWithoutConjugation) {
  Solver<Complex> solver(on_device({.storage = Storage::upper}));
  const auto upper = sparse<Complex>({{3, 1i}, {0, 2.0 + 1i}});
  solver.compute(upper.view());
  EXPECT_TRUE(converged(solve(solver, sparse<Complex>({{3, 1i}, {1i, 2.0 + 1i}}), {1, 2i}).report));
}

TEST_P(Inputs, NanAndInfinityAreNamed) {
  Solver<double> solver(on_device());
  for (const double bad : {not_a_number, infinity, -infinity}) {
    auto a = tridiagonal(5);
    Vector good(5, 1);
    Vector spoilt{1, 1, 1, bad, 1};
    solver.compute(a.view());
    EXPECT_TRUE(refuses([&] { solver.solve(spoilt, good); }, ErrorCode::invalid_input,
                        "b has a NaN or an infinity in row 4"));
    EXPECT_TRUE(refuses([&] { solver.solve_with_guess(good, spoilt); }, ErrorCode::invalid_input,
                        "guess has a NaN or an infinity in row 4"));
    a.values[4] = bad;
    EXPECT_TRUE(refuses([&] { solver.compute(a.view()); }, ErrorCode::invalid_input, "row 2, column 3"));
  }
  const auto complex = sparse<Complex>({{1, 0}, {{1, not_a_number}, 1}});
  EXPECT_TRUE(refuses([&] { Solver<Complex>(on_device()).compute(complex.view()); }, ErrorCode::invalid_input,
                      "row 2, column 1"));
}

TEST_P(Inputs, SizesThatDisagreeAreNamed) {
  Solver<double> solver(on_device());
  solver.compute(tridiagonal(5).view());
  for (const auto& sizes : {std::pair(4, 4), {5, 4}, {5, 10}, {7, 7}, {0, 0}}) {
    Vector x(sizes.second);
    EXPECT_TRUE(refuses([&] { solver.solve(Vector(sizes.first), x); }, ErrorCode::invalid_input, "5 rows"));
  }
}

TEST_P(Inputs, MalformedCsrIsRefusedWithTheCause) {
  const std::pair<CsrMatrix<double>, const char*> cases[] = {
      {{}, "0 x 0"},
      {{-1, -1}, "-1 x -1"},
      {{1, 2, {0, 1}, {0}, {1}}, "square"},
      {{2, 2, {0, 2}, {0, 1}, {1, 1}}, "3 row offsets"},
      {{2, 2, {1, 2, 3}, {1, 2}, {1, 1}}, "start at 1"},
      {{2, 2, {0, 3, 2}, {0, 1}, {1, 1}}, "fall"},
      {{2, 2, {0, 1, 3}, {0, 1}, {1, 1}}, "end at 3"},
      {{2, 2, {0, 1, 2}, {0, 1}, {1}}, "1 values"},
      {{2, 2, {0, 1, 2}, {0, 2}, {1, 1}}, "row 2, column 3"},
      {{2, 2, {0, 1, 2}, {-1, 1}, {1, 1}}, "row 1, column 0"},
      {{1, 1, {0, 2}, {0, 0}, {1e308, 1e308}}, "infinity"},
  };
  Solver<double> solver(on_device());
  for (const auto& bad : cases)
    EXPECT_TRUE(refuses([&] { solver.compute(bad.first.view()); }, ErrorCode::invalid_input, bad.second));
}

TEST_P(Inputs, GradientOrCoordinatesOfAnotherMeshAreRefused) {
  const auto system = gallery("definite:8");
  Solver<double> solver(on_device());
  const auto refused = [&](const std::function<void(CsrMatrix<double>&, DenseMatrix<double>&)>& spoil,
                           const char* words) {
    auto g = system.gradient.value();
    auto xyz = system.coordinates.value();
    spoil(g, xyz);
    return refuses(
        [&] {
          solver.compute(system.matrix.view(), {g.view(), xyz.view()});
        },
        ErrorCode::invalid_input, words);
  };
  EXPECT_TRUE(refused([](auto& g, auto&) { g = tridiagonal(9); }, "the gradient has 9 rows"));
  EXPECT_TRUE(refused([](auto& g, auto&) { g = reorder_rows(g, shuffled_order(g.rows)); }, "another mesh"));
  EXPECT_TRUE(refused([](auto& g, auto&) { g.values[0] = not_a_number; }, "the gradient has a NaN"));
  EXPECT_TRUE(refused([](auto&, auto& xyz) { std::swap(xyz.rows, xyz.columns); }, "coordinates are 3 x"));
  EXPECT_TRUE(refused([](auto&, auto& xyz) { xyz.values[5] = infinity; }, "coordinates has a NaN"));
  EXPECT_TRUE(refused([](auto&, auto& xyz) { xyz.values = random_vector(xyz.values.size()); }, "do not fit"));
}

TEST_P(Inputs, RealMatrixWithComplexSourceAndTheReverse) {
  const ComplexVector exact = random_vector<Complex>(36);
  expect_solved(in_each_precision(), grid<Complex>(6), exact);
  const auto a = grid<Complex>(6, 1i);
  const ComplexVector b(36, 1);
  for (const Options& options : in_each_precision())
    EXPECT_LE(relative_error(solve(options, a, b).x, dense_solve(dense(a), b)), 1e-6);
}

}  // namespace
}  // namespace vpgcr::test

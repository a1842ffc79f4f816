// A solver's life cycle: options, guesses, callbacks, errors and memory.

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <thread>

#include "support.hpp"

namespace vpgcr::test {
namespace {

/// Takes about a hundred outer steps on the fixture's system.
const Options slow_method{.inner_solver = InnerSolver::none, .preconditioner = Preconditioner::jacobi};

class Usage : public OnDevice {
 protected:
  [[nodiscard]] Solver<double> ready(const Options& options = {}) const {
    Solver<double> solver(on_device(options));
    solver.compute(a.view());
    return solver;
  }

  CsrMatrix<double> a = grid(24);
  Vector b = random_vector(a.rows);
};

VPGCR_ON_BOTH_DEVICES(Usage);

TEST(OptionTable, EveryOptionSurvivesARoundTripThroughText) {
  const Options chosen{1e-11 / 3,
                       2e-3,
                       Precision::bf16,
                       InnerSolver::gmres,
                       Preconditioner::ilu,
                       "cuda:3",
                       Storage::lower,
                       true,
                       17,
                       5,
                       0.25,
                       9,
                       3,
                       1.25,
                       false,
                       1e9,
                       true,
                       2.5,
                       2,
                       Permission::never,
                       Permission::never};
  Options copy;
  for (const OptionInfo& info : option_table()) {
    SCOPED_TRACE(info.name);
    EXPECT_FALSE(info.description.empty());
    EXPECT_NE(get_option(copy, info.name), get_option(chosen, info.name));
    set_option(copy, info.name, get_option(chosen, info.name));
  }
  EXPECT_EQ(describe(copy), describe(chosen));
  EXPECT_EQ(copy.tolerance, chosen.tolerance);
  for (const OptionInfo& info : option_table()) set_option(copy, info.name, get_option({}, info.name));
  EXPECT_EQ(describe(copy), describe(Options{}));
}

TEST(OptionTable, NamesReachTheirMembers) {
  Options options;
  set_option(options, "tol", "1e-3");
  set_option(options, "inner", "fp16");
  set_option(options, "inner-solver", "bicgstab");
  set_option(options, "preconditioner", "chebyshev");
  set_option(options, "inner_max-iterations", "7");
  EXPECT_EQ(options.tolerance, 1e-3);
  EXPECT_EQ(options.inner_precision, Precision::fp16);
  EXPECT_EQ(options.inner_solver, InnerSolver::bicgstab);
  EXPECT_EQ(options.preconditioner, Preconditioner::chebyshev);
  EXPECT_EQ(options.inner_max_iterations, 7);

  set_option(options, "direct", "never");
  EXPECT_TRUE(options.direct == Permission::never && options.recover == Permission::automatic);
  set_option(options, "recover", "never");
  EXPECT_EQ(options.recover, Permission::never);
  set_option(options, "preconditioner", "direct");
  EXPECT_EQ(options.preconditioner, Preconditioner::direct);
  set_option(options, "preconditioner", "pmg");
  EXPECT_EQ(options.preconditioner, Preconditioner::pmg);
}

TEST(OptionTable, UnknownNamesAreRefusedWithTheKnownOnes) {
  Options options;
  for (const char* name : {"", "tolerence", "--tol", "Tolerance"}) {
    EXPECT_TRUE(
        refuses([&] { set_option(options, name, "1"); }, ErrorCode::invalid_option, "max_iterations"));
    EXPECT_TRUE(refuses([&] { get_option(options, name); }, ErrorCode::invalid_option, name));
  }
}

TEST(OptionTable, BadValuesAreRefusedAndChangeNothing) {
  const std::pair<const char*, const char*> cases[] = {{"tolerance", "-1"},
                                                       {"tolerance", "nan"},
                                                       {"tolerance", "1e-8x"},
                                                       {"tolerance", "0,5"},
                                                       {"tolerance", ""},
                                                       {"inner_precision", "fp8"},
                                                       {"inner_precision", "fp64|fp32"},
                                                       {"device", "gpu"},
                                                       {"device", "cuda:-1"},
                                                       {"device", "cuda:"},
                                                       {"restart", "0"},
                                                       {"threads", "2.5"},
                                                       {"max_iterations", "-1"},
                                                       {"max_iterations", "99999999999"},
                                                       {"graphs", "maybe"},
                                                       {"direct", "always"},
                                                       {"recover", "true"},
                                                       {"memory_limit", "inf"}};
  Options options;
  for (const auto& bad : cases) {
    EXPECT_TRUE(
        refuses([&] { set_option(options, bad.first, bad.second); }, ErrorCode::invalid_option, bad.first))
        << bad.second;
  }
  EXPECT_EQ(describe(options), describe(Options{}));
}

TEST(OptionTable, SolverChecksMembersThatWereSetDirectly) {
  const std::pair<Options, const char*> cases[] = {
      {{.tolerance = std::nan("")}, "tolerance"},
      {{.inner_precision = static_cast<Precision>(9)}, "inner_precision"},
      {{.restart = 0}, "restart"},
      {{.inner_solver = InnerSolver::sor, .preconditioner = Preconditioner::amg}, "amg"},
      {{.inner_precision = Precision::fp16, .preconditioner = Preconditioner::lu}, "fp64"}};
  for (const auto& bad : cases)
    EXPECT_TRUE(refuses([&] { Solver<double>{bad.first}; }, ErrorCode::invalid_option, bad.second));
  EXPECT_TRUE(refuses([] { Solver<double>({.device = "cuda:999"}); }, ErrorCode::no_device, ""));
}

TEST_P(Usage, ReportDescribesTheSolve) {
  const Report report = solve(on_device(), a, b).report;
  EXPECT_EQ(report.rows, a.rows);
  EXPECT_EQ(report.entries, a.row_offsets.back());
  EXPECT_TRUE(report.device.starts_with(GetParam()));
  EXPECT_NE(report.inner_precision, Precision::automatic);
  EXPECT_NE(report.inner_solver, InnerSolver::automatic);
  EXPECT_NE(report.preconditioner, Preconditioner::automatic);
  EXPECT_GE(report.peak_bytes, a.values.size() * sizeof(double));
  EXPECT_EQ(report.history_seconds.size(), report.history.size());
}

TEST_P(Usage, HistoryIsTheResidualAfterEachStep) {
  const Report whole = solve(on_device({.restart = 4}), a, b).report;
  ASSERT_GT(whole.iterations, 6);
  EXPECT_TRUE(std::is_sorted(whole.history.rbegin(), whole.history.rend()));
  EXPECT_GT(whole.history[whole.iterations - 2], 1e-8) << "the last step was not needed";
  for (int steps = 1; steps <= 6; ++steps) {
    const double residual = solve(on_device({.max_iterations = steps, .restart = 4}), a, b).residual;
    EXPECT_NEAR(whole.history[steps - 1], residual, 1e-6 * residual);
  }
}

TEST_P(Usage, NoStepsAllowedReturnsTheGuess) {
  const auto solution = solve(on_device({.max_iterations = 0}), a, b, {}, b);
  EXPECT_EQ(solution.report.status, Status::iteration_limit);
  EXPECT_EQ(solution.x, b);
}

TEST_P(Usage, EitherToleranceEndsTheSolve) {
  for (const double factor : {1e-100, 1.0, 1e100}) {
    const auto solution =
        solve(on_device({.absolute_tolerance = 1e-3 * factor * norm(b)}), a, scaled(b, factor));
    EXPECT_TRUE(converged(solution.report));
    EXPECT_GT(solution.residual, 1e-6);
  }
}

TEST_P(Usage, GoodGuessSavesSteps) {
  Solver<double> solver = ready();
  const auto cold = solve(solver, a, b);
  const auto warm = solve(solver, a, b, solve(on_device({.tolerance = 1e-5}), a, b).x);
  EXPECT_TRUE(converged(warm.report));
  EXPECT_LE(warm.report.iterations, cold.report.iterations / 2 + 1);
}

TEST_P(Usage, WildGuessStillConverges) {
  Solver<double> solver = ready();
  for (const double size : {1e6, 1e30, 1e100, 1e300})
    EXPECT_TRUE(converged(solve(solver, a, b, scaled(b, size)).report)) << size;
}

TEST_P(Usage, SolutionMayOverwriteTheSource) {
  Vector x = b;
  ready().solve(x, x);
  EXPECT_LE(relative_residual(a, b, x), 1e-8);
}

TEST_P(Usage, SeveralSourcesAreSolvedAsIfAlone) {
  Solver<double> solver = ready();
  Vector sources;
  Vector expected;
  int steps = 0;
  double worst = 0;
  for (const Vector& column : {b, Vector(a.rows), Vector(a.rows, 1e-70)}) {
    const auto alone = solve(solver, a, column);
    sources.insert(sources.end(), column.begin(), column.end());
    expected.insert(expected.end(), alone.x.begin(), alone.x.end());
    steps += alone.report.iterations;
    worst = std::max(worst, alone.report.relative_residual);
  }
  int last_column = 0;
  solver.set_callback([&](const Progress& progress) {
    last_column = progress.column;
    return true;
  });
  Vector x(sources.size());
  EXPECT_TRUE(converged(solver.solve(sources, x)));
  EXPECT_EQ(x, expected);
  EXPECT_EQ(solver.report().iterations, steps);
  EXPECT_EQ(solver.report().relative_residual, worst);
  EXPECT_EQ(last_column, 2);
  EXPECT_EQ(solver.solve_with_guess(sources, x).iterations, 0);
}

TEST_P(Usage, OneFailedSourceFailsTheSolve) {
  Solver<double> solver(on_device());
  solver.compute(sparse({{1, 0}, {0, 0}}).view());
  Vector x(6);
  const Report& report = solver.solve(Vector{1, 0, 3, 4, 2, 0}, x);
  EXPECT_EQ(report.reason, Reason::incompatible_source);
  EXPECT_NEAR(report.relative_residual, 0.8, 1e-8);
  EXPECT_NEAR(x[4], 2, 1e-7);
}

TEST_P(Usage, CallbackSeesEachStepAndCanCancel) {
  Solver<double> solver = ready(slow_method);
  std::vector<Progress> seen;
  solver.set_callback([&](const Progress& progress) {
    seen.push_back(progress);
    return progress.iterations < 5;
  });
  const auto solution = solve(solver, a, b);
  EXPECT_EQ(solution.report.status, Status::cancelled);
  ASSERT_EQ(seen.size(), 5U);
  EXPECT_EQ(seen[0].iterations, 1);
  EXPECT_NEAR(seen[4].relative_residual, solution.residual, 1e-10);
  solver.set_callback({});
  EXPECT_TRUE(converged(solve(solver, a, b).report));
}

TEST_P(Usage, CancelFromAnotherThreadKeepsTheBestX) {
  Solver<double> solver = ready(slow_method);
  solver.set_callback([&](const Progress& progress) {
    if (progress.iterations == 3) std::thread([&] { solver.cancel(); }).join();
    return true;
  });
  const auto solution = solve(solver, a, b);
  EXPECT_EQ(solution.report.reason, Reason::interrupted);
  EXPECT_EQ(solution.report.iterations, 3);
  EXPECT_LT(solution.residual, 0.5);
}

TEST_P(Usage, CancelBeforehandEndsTheNextSolveOnly) {
  Solver<double> solver(on_device());
  solver.cancel();
  solver.compute(a.view());
  EXPECT_EQ(solve(solver, a, b).report.status, Status::cancelled);
  EXPECT_EQ(solve(solver, a, b).x, solve(on_device(), a, b).x);
}

TEST_P(Usage, SolverWorksAsNewAfterEachKindOfError) {
  const Vector expected = solve(on_device(), a, b).x;
  Solver<double> solver(on_device({.memory_limit = 4e6}));
  Vector x(a.rows);
  const auto has_no_matrix = [&] {
    return refuses([&] { solver.solve(b, x); }, ErrorCode::invalid_option, "compute");
  };
  EXPECT_TRUE(has_no_matrix());

  solver.compute(a.view());
  EXPECT_THROW(solver.compute({}), Error);
  EXPECT_TRUE(has_no_matrix());
  EXPECT_TRUE(refuses([&] { solver.compute(tridiagonal(200'000).view()); }, ErrorCode::out_of_memory, ""));
  EXPECT_THROW(solver.compute(a.view(), {.gradient = tridiagonal(3).view()}), Error);
  EXPECT_EQ(solve(solver.compute(a.view()), a, b).x, expected);

  EXPECT_THROW(solver.solve(Vector(a.rows, std::nan("")), x), Error);
  EXPECT_FALSE(solver.report().converged());
  EXPECT_THROW(solver.solve(Vector(3), x), Error);
  EXPECT_EQ(solve(solver, a, b).x, expected);

  solver.set_callback([](const Progress&) -> bool { throw std::logic_error("of the caller"); });
  EXPECT_THROW(solver.solve(b, x), std::logic_error);
  solver.set_callback({});
  EXPECT_EQ(solve(solver, a, b).x, expected);
}

TEST_P(Usage, FailedSolveDoesNotSpoilTheNext) {
  const auto system = gallery("magnet:8");
  Solver<double> solver(on_device());
  solver.compute(system.matrix.view());
  EXPECT_FALSE(converged(solve(solver, system.matrix, random_vector(system.matrix.rows)).report));
  EXPECT_TRUE(converged(solve(solver, system.matrix, system.rhs.values).report));
}

TEST_P(Usage, OptionsThatNeedTheGradientSaySo) {
  for (const Options& options :
       {Options{.preconditioner = Preconditioner::ams}, Options{.project_source = true}})
    EXPECT_TRUE(refuses([&] { std::ignore = ready(options); }, ErrorCode::invalid_option, "gradient"));
}

TEST_P(Usage, SolverOwnsItsMatrixAndCanBeMoved) {
  Solver<double> first(on_device());
  auto copy = a;
  first.compute(copy.view());
  std::fill(copy.values.begin(), copy.values.end(), 0);
  Solver<double> second = ready(slow_method);
  second = std::move(first);
  EXPECT_EQ(solve(second, a, b).x, solve(on_device(), a, b).x);
}

TEST_P(Usage, SolversInTwoThreadsDoNotDisturbEachOther) {
  const Vector expected = solve(on_device(), a, b).x;
  Vector of_other;
  std::thread other([&] { of_other = solve(on_device(), a, b).x; });
  EXPECT_EQ(solve(on_device(), a, b).x, expected);
  other.join();
  EXPECT_EQ(of_other, expected);
}

TEST_P(Usage, BasisShrinksToFitTheMemoryLimit) {
  const Report unlimited = solve(on_device(slow_method), a, b).report;
  EXPECT_FALSE(has_note(unlimited, "Memory"));
  Options options = on_device(slow_method);
  options.memory_limit = unlimited.peak_bytes / 2;
  const Report limited = solve(options, a, b).report;
  EXPECT_TRUE(converged(limited));
  EXPECT_TRUE(has_note(limited, "Memory held only"));
  EXPECT_LE(limited.peak_bytes, unlimited.peak_bytes / 2);
}

TEST_P(Usage, AnyMemoryLimitIsKeptOrRefusedWithAnAmountThatSuffices) {
  const auto system = gallery("definite:8");
  const auto solve_within = [&](double limit) {
    const Report report =
        solve(on_device({.memory_limit = limit}), system.matrix, system.rhs.values, system.auxiliary())
            .report;
    EXPECT_TRUE(converged(report));
    EXPECT_LE(report.peak_bytes, limit);
    return static_cast<double>(report.peak_bytes);
  };
  const double peak = solve_within(1e12);
  std::string refusal;
  for (int tenths = 1; tenths < 10; ++tenths) {
    try {
      solve_within(peak * tenths / 10);
    } catch (const Error& error) {
      refusal = error.what();
      EXPECT_EQ(error.code(), ErrorCode::out_of_memory) << refusal;
    }
  }
  ASSERT_TRUE(refusal.ends_with(" MB")) << refusal;
  solve_within(1e6 * std::stod(refusal.substr(refusal.rfind(' ', refusal.size() - 4))));
}

}  // namespace
}  // namespace vpgcr::test

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <stdexcept>
#include <thread>
#include <vector>

#include "tests/interfaces/support.hpp"
#include "vpgcr/gallery.hpp"
#include "vpgcr/setup_table.hpp"
#include "vpgcr/solver.hpp"
#include "vpgcr/vpgcr.h"

#ifdef VPGCR_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace vpgcr::test {
namespace {

using Vector = std::vector<double>;

//  4 -1  0     1      2
// -2  4 -1  *  2  =   3
//  0 -2  4     3      8
constexpr std::int32_t offsets[] = {0, 2, 5, 7};
constexpr std::int32_t indices[] = {0, 1, 0, 1, 2, 1, 2};
constexpr double values[] = {4, -1, -2, 4, -1, -2, 4};
constexpr double b[] = {2, 3, 8};

vpgcr_sparse pattern(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                     const std::int32_t* row_offsets, const std::int32_t* column_indices) {
  vpgcr_sparse a{};
  a.struct_size = sizeof a;
  a.rows = rows;
  a.columns = columns;
  a.entries = entries;
  a.offsets = row_offsets;
  a.indices = column_indices;
  return a;
}

vpgcr_sparse small(const double* entries = values) {
  vpgcr_sparse a = pattern(3, 3, 7, offsets, indices);
  a.values = entries;
  return a;
}

vpgcr_sparse described(const CsrMatrix<double>& matrix) {
  vpgcr_sparse a = pattern(matrix.rows, matrix.columns, std::ssize(matrix.values), matrix.row_offsets.data(),
                           matrix.column_indices.data());
  a.values = matrix.values.data();
  return a;
}

testing::AssertionResult ok(vpgcr_error error) {
  return testing::AssertionResult(error == VPGCR_OK) << vpgcr_last_error();
}

testing::AssertionResult refused(vpgcr_error error, const char* words,
                                 vpgcr_error expected = VPGCR_ERROR_INVALID_INPUT) {
  if (error != expected)
    return testing::AssertionFailure() << "the code is " << error << ": " << vpgcr_last_error();
  return mentions(vpgcr_last_error(), words);
}

testing::AssertionResult is_near(const Vector& x, const Vector& expected) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!(std::abs(x[i] - expected[i]) < 1e-6))
      return testing::AssertionFailure() << "x[" << i << "] is " << x[i];
  }
  return testing::AssertionSuccess();
}

class CInterface : public testing::Test {
 protected:
  void SetUp() override { create(nullptr); }
  void TearDown() override { EXPECT_TRUE(ok(vpgcr_destroy(solver))); }

  void create(const char* options, decltype(vpgcr_create) creation = vpgcr_create) {
    vpgcr_destroy(solver);
    EXPECT_TRUE(ok(creation(&solver, options)));
  }
  vpgcr_error compute(const vpgcr_sparse& a) { return vpgcr_compute(solver, &a, nullptr); }
  Vector solution(const double* source = b) {
    Vector x(3);
    EXPECT_TRUE(ok(vpgcr_solve(solver, 3, 1, source, x.data())));
    return x;
  }
  const vpgcr_report& report() {
    const vpgcr_report* report = nullptr;
    if (vpgcr_get_report(solver, &report)) throw std::runtime_error(vpgcr_last_error());
    return *report;
  }
  std::string option(const char* name) {
    const char* value = nullptr;
    EXPECT_TRUE(ok(vpgcr_get_option(solver, name, &value)));
    return value;
  }
  /// Takes an outer step for each unknown.
  void set_up_slow_solve() {
    create("inner_solver=none preconditioner=none");
    EXPECT_TRUE(ok(compute(small())));
  }

  vpgcr_solver* solver = nullptr;
};

TEST_F(CInterface, TakesEachBaseWidthAndOrder) {
  constexpr double by_columns[] = {4, -2, -1, 4, -2, -1, 4};
  for (int variant = 0; variant < 16; ++variant) {
    vpgcr_sparse a = small(variant & 1 ? by_columns : values);
    a.compressed = variant & 1 ? VPGCR_COMPRESSED_COLUMNS : VPGCR_COMPRESSED_ROWS;
    a.base = (variant >> 1) & 1;
    std::vector<std::int32_t> narrow(offsets, offsets + 4);
    narrow.insert(narrow.end(), indices, indices + 7);
    for (std::int32_t& number : narrow) number += a.base;
    const std::vector<std::int64_t> wide(narrow.begin(), narrow.end());
    a.offsets = variant & 4 ? nullptr : &narrow[0];
    a.offsets_64 = variant & 4 ? &wide[0] : nullptr;
    a.indices = variant & 8 ? nullptr : &narrow[4];
    a.indices_64 = variant & 8 ? &wide[4] : nullptr;
    ASSERT_TRUE(ok(compute(a))) << variant;
    EXPECT_TRUE(is_near(solution(), {1, 2, 3})) << variant;
    EXPECT_TRUE(vpgcr_converged(solver));
  }
}

TEST_F(CInterface, MirrorsOneTriangle) {
  constexpr std::int32_t starts[] = {0, 2, 4, 5}, others[] = {0, 1, 1, 2, 2};
  constexpr double half[] = {2, -1, 2, -1, 2}, source[] = {0, 0, 4};
  vpgcr_sparse a = pattern(3, 3, 5, starts, others);
  a.values = half;
  create("storage=upper");
  ASSERT_TRUE(ok(compute(a)));
  EXPECT_TRUE(is_near(solution(source), {1, 2, 3}));
  a.compressed = VPGCR_COMPRESSED_COLUMNS;
  EXPECT_TRUE(refused(compute(a), "upper triangle"));
  create("storage=lower");
  ASSERT_TRUE(ok(compute(a)));
  EXPECT_TRUE(is_near(solution(source), {1, 2, 3}));
}

TEST_F(CInterface, SolvesAndUpdatesAComplexSystem) {
  create(nullptr, vpgcr_create_complex);
  std::vector<Complex> entries(values, values + 7), source(b, b + 3), x(3);
  vpgcr_sparse a = small(nullptr);
  a.complex_values = entries.data();
  ASSERT_TRUE(ok(compute(a)));
  for (Complex& entry : entries) entry *= Complex(0, 1);
  ASSERT_TRUE(ok(vpgcr_update_values_complex(solver, 7, entries.data())));
  ASSERT_TRUE(ok(vpgcr_solve_complex(solver, 3, 1, source.data(), x.data())));
  EXPECT_LT(std::abs(x[2] - Complex(0, -3)), 1e-6);
  ASSERT_TRUE(ok(vpgcr_solve_with_guess_complex(solver, 3, 1, source.data(), x.data())));
  EXPECT_EQ(report().iterations, 0);
}

TEST_F(CInterface, UpdatesAndStartsFromAGuess) {
  ASSERT_TRUE(ok(compute(small())));
  constexpr double doubled[] = {8, -2, -4, 8, -2, -4, 8};
  const vpgcr_sparse a = small(doubled);
  ASSERT_TRUE(ok(vpgcr_update(solver, &a, nullptr)));
  EXPECT_TRUE(is_near(solution(), {0.5, 1, 1.5}));
  ASSERT_TRUE(ok(vpgcr_update_values(solver, 7, values)));
  Vector x{1, 2, 3};
  ASSERT_TRUE(ok(vpgcr_solve_with_guess(solver, 3, 1, b, x.data())));
  EXPECT_TRUE(vpgcr_converged(solver));
  EXPECT_EQ(report().iterations, 0);
}

TEST_F(CInterface, ReportsOnSeveralRightHandSidesAsCppDoes) {
  create("inner_precision=fp32 device=cpu threads=2");
  ASSERT_TRUE(ok(compute(small())));
  EXPECT_FALSE(vpgcr_converged(solver));
  EXPECT_EQ(report().status, VPGCR_STATUS_CANCELLED);
  Vector both{2, 3, 8, -4, -6, -16};
  Solver<double> twin({.inner_precision = Precision::fp32, .device = "cpu", .threads = 2});
  Vector x(6);
  const Report& expected = twin.compute({3, 3, offsets, indices, values}).solve(both, x);

  ASSERT_TRUE(ok(vpgcr_solve(solver, 3, 2, both.data(), both.data())));
  EXPECT_TRUE(is_near(both, {1, 2, 3, -2, -4, -6}));
  const vpgcr_report& got = report();
  EXPECT_EQ(&got, &report());
  EXPECT_EQ(got.status, VPGCR_STATUS_CONVERGED);
  EXPECT_EQ(got.relative_residual, expected.relative_residual);
  EXPECT_EQ(got.iterations, expected.iterations);
  EXPECT_EQ(got.inner_iterations, expected.inner_iterations);
  EXPECT_EQ(Vector(got.history, got.history + got.history_size), expected.history);
  EXPECT_GT(got.history_seconds[got.history_size - 1], 0);
  EXPECT_EQ(std::tuple(got.rows, got.entries, got.threads), std::tuple(3, 7, 2));
  EXPECT_STREQ(got.device, "cpu");
  EXPECT_EQ(got.device_name, expected.device_name);
  EXPECT_STREQ(got.inner_precision, "fp32");
  EXPECT_EQ(got.inner_solver, to_string(expected.inner_solver));
  EXPECT_EQ(got.preconditioner, to_string(expected.preconditioner));
  EXPECT_GT(std::min({got.upload_seconds, got.setup_seconds, got.solve_seconds}), 0);
  EXPECT_EQ(static_cast<std::size_t>(got.peak_bytes), expected.peak_bytes);
  EXPECT_EQ(std::vector<std::string>(got.notes, got.notes + got.note_count), expected.notes);
  ASSERT_EQ(got.column_count, 2);
  EXPECT_EQ(got.columns[1]->relative_residual, expected.columns[1].relative_residual);
  EXPECT_EQ(got.columns[1]->iterations, expected.columns[1].iterations);
}

TEST_F(CInterface, ShowsTheLevelsAndPhasesOfCpp) {
  const auto system = std::get<LinearSystem<double>>(gallery_system("electrostatic:16"));
  ASSERT_TRUE(ok(compute(described(system.matrix))));
  Solver<double> twin;
  const Report& expected = twin.compute(system.matrix.view()).report();
  const vpgcr_report& got = report();
  ASSERT_GT(got.level_count, 1);
  ASSERT_EQ(got.level_count, std::ssize(expected.levels));
  const vpgcr_level& last = *got.levels[got.level_count - 1];
  const LevelReport& same = expected.levels.back();
  EXPECT_EQ(std::tie(last.name, last.rows, last.entries, last.depth),
            std::tie(same.name, same.rows, same.entries, same.depth));
  EXPECT_EQ(last.precision, to_string(same.precision));
  EXPECT_EQ(static_cast<std::size_t>(last.bytes), same.bytes);
  ASSERT_EQ(got.setup_phase_count, std::ssize(expected.setup_phases));
  EXPECT_EQ(got.setup_phases[got.setup_phase_count - 1]->name, expected.setup_phases.back().name);
  EXPECT_GT(got.setup_phases[0]->seconds, 0);
  const std::string table = setup_table(expected);
  EXPECT_TRUE(mentions(got.setup_table, table.substr(0, table.find("Set-up")).c_str()));
}

TEST_F(CInterface, NamesWhatCppRecovers) {
  const auto system = std::get<LinearSystem<double>>(gallery_system("definite:8"));
  ASSERT_TRUE(ok(compute(described(system.matrix))));
  Solver<double> twin;
  const vpgcr_report& got = report();
  EXPECT_EQ(std::vector<std::string>(got.recovered, got.recovered + got.recovered_count),
            twin.compute(system.matrix.view()).report().recovered);
}

TEST_F(CInterface, WritesOptionsInMessagesAsItTakesThem) {
  constexpr std::int32_t starts[] = {0, 2, 4, 5}, others[] = {0, 1, 1, 2, 2};
  constexpr double half[] = {2, -1, 2, -1, 2};
  vpgcr_sparse a = pattern(3, 3, 5, starts, others);
  a.values = half;
  ASSERT_TRUE(ok(compute(a)));
  std::string warnings;
  for (int i = 0; i < report().note_count; ++i) {
    if (report().messages[i]->severity == std::string("warning"))
      warnings.append(report().messages[i]->text).append(report().notes[i]);
  }
  EXPECT_TRUE(mentions(warnings, "storage=upper"));
  EXPECT_TRUE(mentions(warnings, "--storage upper"));
}

TEST_F(CInterface, TakesTheAuxiliaryInput) {
  const auto system = std::get<LinearSystem<double>>(gallery_system("definite:8"));
  const CsrMatrix<double>& g = system.gradient.value();
  const Vector& xyz = system.coordinates.value().values;
  const vpgcr_sparse a = described(system.matrix), gradient = described(g);
  vpgcr_auxiliary auxiliary{sizeof auxiliary, &gradient, xyz.data(), g.columns, 3, nullptr, &a, 0, nullptr};
  const auto converges = [&] {
    Vector x(a.rows);
    EXPECT_TRUE(ok(vpgcr_compute(solver, &a, &auxiliary)));
    EXPECT_TRUE(ok(vpgcr_solve(solver, a.rows, 1, system.rhs.values.data(), x.data())));
    return vpgcr_converged(solver);
  };
  create("preconditioner=ams");
  EXPECT_TRUE(converges());

  // An edge takes half of each end's vector, along itself.
  CsrMatrix<double> pi{g.rows, 3 * g.columns, {0}};
  for (Index edge = 0; edge < g.rows; ++edge) {
    for (Index axis = 0; axis < 3; ++axis) {
      double length = 0;
      for (Index e = g.row_offsets[edge]; e < g.row_offsets[edge + 1]; ++e) {
        length += g.values[e] * xyz[axis * g.columns + g.column_indices[e]];
        pi.column_indices.push_back(3 * g.column_indices[e] + axis);
      }
      pi.values.resize(pi.column_indices.size(), length / 2);
    }
    pi.row_offsets.push_back(static_cast<Index>(pi.values.size()));
  }
  const vpgcr_sparse interpolation = described(pi);
  auxiliary = {sizeof auxiliary, &gradient, nullptr, 0, 0, &interpolation, nullptr, 0, nullptr};
  EXPECT_TRUE(converges());

  vpgcr_transfer named[] = {{"interpolation", &interpolation}, {"gradient", &gradient}};
  auxiliary = {sizeof auxiliary, nullptr, nullptr, 0, 0, nullptr, nullptr, 2, named};
  EXPECT_TRUE(converges());
  auxiliary.gradient = &gradient;
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "the gradient is given twice"));
  const vpgcr_sparse too_short = small();
  named[0] = {"prolongation", &too_short};
  auxiliary.gradient = nullptr;
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "the prolongation has 3 rows"));
  auxiliary.gradient = &gradient;
  named[0].name = "curl";
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "no transfer 'curl'; the names are gradient"));
  // The struct of release 0.1.0 ends before the transfers.
  auxiliary.struct_size = offsetof(vpgcr_auxiliary, transfer_count);
  auxiliary.interpolation = &interpolation;
  EXPECT_TRUE(converges());

  const vpgcr_sparse other = small();
  EXPECT_TRUE(refused(vpgcr_update(solver, &a, &other), "preconditioner matrix"));
  auxiliary = {sizeof auxiliary, &gradient, xyz.data(), g.columns, 3, nullptr, &other, 0, nullptr};
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "preconditioner matrix"));
  auxiliary = {sizeof auxiliary, &gradient, xyz.data(), 3, g.columns, nullptr, nullptr, 0, nullptr};
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "the coordinates are 3 x"));
  auxiliary.struct_size = 0;
  EXPECT_TRUE(refused(vpgcr_compute(solver, &a, &auxiliary), "struct_size 0"));
}

TEST_F(CInterface, TakesAComplexGradientInAComplexSolver) {
  using Complex = std::complex<double>;
  // Turning the phase of each edge leaves the physics as it is, and only the turned gradient fits it.
  auto system = std::get<LinearSystem<Complex>>(gallery_system("eddy:8"));
  const auto turn = [](Index edge) { return std::polar(1.0, 0.3 * (edge % 3 - 1)); };
  CsrMatrix<Complex>& matrix = system.matrix;
  const CsrMatrix<double>& g = system.gradient.value();
  std::vector<Complex> turned;
  for (Index row = 0; row < g.rows; ++row) {
    for (Index e = matrix.row_offsets[row]; e < matrix.row_offsets[row + 1]; ++e)
      matrix.values[e] *= turn(row) / turn(matrix.column_indices[e]);
    for (Index e = g.row_offsets[row]; e < g.row_offsets[row + 1]; ++e)
      turned.push_back(turn(row) * g.values[e]);
    system.rhs.values[row] *= turn(row);
  }
  vpgcr_sparse a = pattern(g.rows, g.rows, std::ssize(matrix.values), matrix.row_offsets.data(),
                           matrix.column_indices.data());
  a.complex_values = matrix.values.data();
  vpgcr_sparse gradient = described(g);
  gradient.values = nullptr;
  gradient.complex_values = turned.data();
  const vpgcr_auxiliary auxiliary{sizeof auxiliary, &gradient, nullptr, 0, 0, nullptr, nullptr, 0, nullptr};

  create("");
  const vpgcr_sparse real = small();
  EXPECT_TRUE(refused(vpgcr_compute(solver, &real, &auxiliary), "the gradient has complex values"));
  vpgcr_solver* complex = nullptr;
  ASSERT_TRUE(ok(vpgcr_create_complex(&complex, "preconditioner=ams max_iterations=100")));
  std::vector<Complex> x(g.rows);
  EXPECT_TRUE(ok(vpgcr_compute(complex, &a, &auxiliary)));
  EXPECT_TRUE(ok(vpgcr_solve_complex(complex, g.rows, 1, system.rhs.values.data(), x.data())));
  EXPECT_TRUE(vpgcr_converged(complex));
  vpgcr_destroy(complex);
}

TEST_F(CInterface, TakesOptionsByName) {
  create(" tol = 1e-3,inner-precision=bf16\n restart=      7 ");
  EXPECT_EQ(option("tolerance") + option("inner") + option("restart"), "0.001bf167");
  EXPECT_TRUE(ok(vpgcr_set_option(solver, "reuse", "true")));
  EXPECT_TRUE(ok(vpgcr_set_option_number(solver, "max_iterations", 1e6)));
  EXPECT_EQ(option("reuse") + option("max_iterations"), "true1000000");

  constexpr vpgcr_error bad = VPGCR_ERROR_INVALID_OPTION;
  EXPECT_TRUE(refused(vpgcr_set_option(solver, "speed", "high"), "no option 'speed'", bad));
  EXPECT_TRUE(refused(vpgcr_set_option(solver, "storage", "upper"), "storage", bad));
  EXPECT_TRUE(refused(vpgcr_set_option_number(solver, "max_iterations", 2.5), "'2.5'", bad));
  vpgcr_solver* none = solver;
  EXPECT_TRUE(refused(vpgcr_create(&none, "tolerance 1e-3"), "'tolerance' has no value", bad));
  EXPECT_EQ(none, nullptr);
  EXPECT_TRUE(refused(vpgcr_create(&none, "tolerance="), "tolerance cannot be ''", bad));
  EXPECT_TRUE(refused(vpgcr_create(&none, "=3"), "no option ''", bad));
  EXPECT_EQ(vpgcr_create(&none, "device=cuda:99"), VPGCR_ERROR_NO_DEVICE);

  int index = 0;
  for (const OptionInfo& info : option_table()) {
    const vpgcr_option_info* listed = vpgcr_option_at(index++);
    ASSERT_NE(listed, nullptr);
    EXPECT_EQ(listed->name, info.name);
    EXPECT_EQ(listed->values, info.values);
  }
  EXPECT_EQ(vpgcr_option_at(index), nullptr);
  EXPECT_EQ(vpgcr_option_at(-1), nullptr);
}

TEST_F(CInterface, NamesEachStatusAndReason) {
  EXPECT_STREQ(vpgcr_status_name(VPGCR_STATUS_STAGNATED), "stagnated");
  EXPECT_STREQ(vpgcr_reason_name(VPGCR_REASON_INEXACT_DATA), "inexact_data");
  // These fail when C++ gains a value that vpgcr.h and vpgcr.f90 lack.
  EXPECT_STREQ(vpgcr_status_name(VPGCR_STATUS_CANCELLED + 1), "unknown");
  EXPECT_STREQ(vpgcr_reason_name(VPGCR_REASON_TIME_LIMIT), "time_limit");
  EXPECT_STREQ(vpgcr_reason_name(VPGCR_REASON_TIME_LIMIT + 1), "unknown");
  EXPECT_STREQ(vpgcr_reason_name(-1), "unknown");
  EXPECT_EQ(vpgcr_version(), version());
  EXPECT_EQ(vpgcr_gpu_count(), gpu_count());
}

TEST_F(CInterface, KeepsNotConvergingApartFromErrors) {
  set_up_slow_solve();
  ASSERT_TRUE(ok(vpgcr_set_option(solver, "max_iterations", "1")));
  solution();
  EXPECT_FALSE(vpgcr_converged(solver));
  EXPECT_EQ(report().status, VPGCR_STATUS_ITERATION_LIMIT);
}

TEST_F(CInterface, CancelsByCallOrCallback) {
  set_up_slow_solve();
  ASSERT_TRUE(ok(vpgcr_cancel(solver)));
  solution();
  EXPECT_EQ(report().reason, VPGCR_REASON_INTERRUPTED);
  ASSERT_TRUE(ok(vpgcr_cancel(solver)));
  ASSERT_TRUE(ok(vpgcr_withdraw_cancel(solver)));
  EXPECT_TRUE(is_near(solution(), {1, 2, 3}));

  Vector seen;
  const auto stop_at_two = [](const vpgcr_progress* progress, void* data) -> int {
    static_cast<Vector*>(data)->push_back(progress->relative_residual);
    return progress->iterations == 2;
  };
  ASSERT_TRUE(ok(vpgcr_set_callback(solver, stop_at_two, &seen)));
  solution();
  EXPECT_EQ(report().status, VPGCR_STATUS_CANCELLED);
  ASSERT_EQ(seen.size(), 2U);
  EXPECT_EQ(seen[0], report().history[0]);
  ASSERT_TRUE(ok(vpgcr_set_callback(solver, nullptr, nullptr)));
  EXPECT_TRUE(is_near(solution(), {1, 2, 3}));
}

// Programs that were compiled against version 0.1.0 read these structs up to here.
static_assert(offsetof(vpgcr_report, columns) == 176 && offsetof(vpgcr_column_report, iterations) == 16 &&
              offsetof(vpgcr_progress, relative_residual) == 24);

TEST_F(CInterface, EndsAtTheTimeLimitAndEstimatesTheErrorOnlyOfASolution) {
  set_up_slow_solve();
  ASSERT_TRUE(ok(vpgcr_set_option_number(solver, "time_limit", 0)));
  solution();
  EXPECT_EQ(report().reason, VPGCR_REASON_TIME_LIMIT);
  EXPECT_TRUE(std::isnan(report().error_estimate) && std::isnan(report().columns[0]->error_estimate));
  ASSERT_TRUE(ok(vpgcr_set_option(solver, "time_limit", "none")));
  EXPECT_TRUE(is_near(solution(), {1, 2, 3}));
  EXPECT_LT(report().error_estimate, 1e-5);
  EXPECT_EQ(report().columns[0]->error_estimate, report().error_estimate);
}

TEST_F(CInterface, CallsBackDuringALongStep) {
  // So small a weight makes the first inner solve all but endless.
  create("inner_solver=jor relaxation_weight=1e-6 inner_tolerance=0 inner_max_iterations=2000000000");
  ASSERT_TRUE(ok(compute(small())));
  const auto stop = [](const vpgcr_progress* progress, void* first) -> int {
    if (auto* kept = static_cast<vpgcr_progress*>(first); kept->column < 0) *kept = *progress;
    return 1;
  };
  vpgcr_progress first{};
  first.column = -1;
  ASSERT_TRUE(ok(vpgcr_set_callback(solver, stop, &first)));
  solution();
  EXPECT_EQ(first.waiting, 1);
  EXPECT_EQ(first.iterations, 0);
  EXPECT_EQ(report().reason, VPGCR_REASON_INTERRUPTED);
}

TEST_F(CInterface, SurvivesACallbackThatMisbehaves) {
  set_up_slow_solve();
  const auto meddle = [](const vpgcr_progress*, void* data) -> int {
    auto* own = static_cast<vpgcr_solver*>(data);
    EXPECT_TRUE(refused(vpgcr_destroy(own), "in use", VPGCR_ERROR_INVALID_OPTION));
    EXPECT_TRUE(refused(vpgcr_update_values(own, 7, values), "in use", VPGCR_ERROR_INVALID_OPTION));
    throw std::runtime_error("thrown by the callback");
  };
  ASSERT_TRUE(ok(vpgcr_set_callback(solver, meddle, solver)));
  Vector x(3);
  EXPECT_TRUE(
      refused(vpgcr_solve(solver, 3, 1, b, x.data()), "thrown by the callback", VPGCR_ERROR_UNEXPECTED));
  ASSERT_TRUE(ok(vpgcr_set_callback(solver, nullptr, nullptr)));
  EXPECT_TRUE(is_near(solution(), {1, 2, 3}));
}

TEST_F(CInterface, RefusesAMalformedMatrix) {
  static constexpr std::int32_t falling[] = {0, 5, 2, 7}, beyond[] = {0, 1, 0, 1, 9, 1, 2};
  static constexpr std::int64_t wrapping[] = {0, 1, 0, 1, (std::int64_t{1} << 32) + 2, 1, 2};
  static constexpr Complex complex_values[7] = {};
  const std::pair<void (*)(vpgcr_sparse&), const char*> faults[] = {
      {[](vpgcr_sparse& a) { a.struct_size = 0; }, "struct_size 0"},
      {[](vpgcr_sparse& a) { a.struct_size = 4096; }, "struct_size 4096"},
      {[](vpgcr_sparse& a) { a.rows = -3; }, "negative"},
      {[](vpgcr_sparse& a) { a.entries = -1; }, "negative"},
      {[](vpgcr_sparse& a) { a.columns = 4; }, "3 x 4"},
      {[](vpgcr_sparse& a) { a.rows = a.columns = INT64_MAX; }, "9223372036854775807"},
      {[](vpgcr_sparse& a) { a.entries = 6; }, "offsets"},
      {[](vpgcr_sparse& a) { a.base = 1; }, "offsets"},
      {[](vpgcr_sparse& a) { a.base = 2; }, "0 or 1"},
      {[](vpgcr_sparse& a) { a.compressed = 2; }, "compressed = 2"},
      {[](vpgcr_sparse& a) { a.offsets = falling; }, "offsets"},
      {[](vpgcr_sparse& a) { a.indices = beyond; }, "10"},
      {[](vpgcr_sparse& a) { a.indices = nullptr, a.indices_64 = wrapping; }, "A has"},
      {[](vpgcr_sparse& a) { a.indices_64 = wrapping; }, "both indices and indices_64"},
      {[](vpgcr_sparse& a) { a.offsets = nullptr; }, "neither offsets"},
      {[](vpgcr_sparse& a) { a.indices = nullptr; }, "neither indices"},
      {[](vpgcr_sparse& a) { a.values = nullptr; }, "neither values"},
      {[](vpgcr_sparse& a) { a.complex_values = complex_values; }, "both values and complex_values"},
      {[](vpgcr_sparse& a) { a.values = nullptr, a.complex_values = complex_values; }, "the solver is real"}};
  for (const auto& [spoil, words] : faults) {
    ASSERT_TRUE(ok(compute(small())));
    vpgcr_sparse a = small();
    spoil(a);
    EXPECT_TRUE(refused(compute(a), words));
    Vector x(3);
    EXPECT_TRUE(refused(vpgcr_solve(solver, 3, 1, b, x.data()), "no matrix", VPGCR_ERROR_INVALID_OPTION));
  }
  create(nullptr, vpgcr_create_complex);
  EXPECT_TRUE(refused(compute(small()), "the solver is complex"));
}

TEST_F(CInterface, RefusesWrongVectorsAndThenClaimsNoConvergence) {
  ASSERT_TRUE(ok(compute(small())));
  Vector x = solution();
  Complex z[7];
  EXPECT_TRUE(refused(vpgcr_solve(solver, 1, 3, b, x.data()), "A has 3 rows, but b is 1 x 3"));
  EXPECT_FALSE(vpgcr_converged(solver));
  EXPECT_NE(report().status, VPGCR_STATUS_CONVERGED);
  EXPECT_TRUE(refused(vpgcr_solve(solver, 3, 0, b, x.data()), "0 columns"));
  EXPECT_TRUE(refused(vpgcr_solve(solver, 3, INT64_MAX, b, x.data()), "columns"));
  EXPECT_TRUE(refused(vpgcr_solve_complex(solver, 3, 1, z, z), "b is complex, but the solver is real"));
  EXPECT_TRUE(refused(vpgcr_update_values_complex(solver, 7, z), "the solver is real"));
  EXPECT_TRUE(refused(vpgcr_update_values(solver, 6, values), "6"));
  EXPECT_TRUE(refused(vpgcr_update_values(solver, -7, values), "negative"));
  EXPECT_TRUE(is_near(solution(), {1, 2, 3}));
}

TEST_F(CInterface, RefusesNullPointers) {
  const vpgcr_sparse a = small();
  const vpgcr_report* no_report = nullptr;
  const char* text = nullptr;
  double x[3];
  for (const vpgcr_error error :
       {vpgcr_compute(nullptr, &a, nullptr), vpgcr_update(nullptr, &a, nullptr),
        vpgcr_update_values(nullptr, 7, values), vpgcr_solve(nullptr, 3, 1, b, x),
        vpgcr_get_report(nullptr, &no_report), vpgcr_set_option(nullptr, "tol", "1"),
        vpgcr_set_option_number(nullptr, "tol", 1), vpgcr_get_option(nullptr, "tol", &text),
        vpgcr_set_stream(nullptr, nullptr), vpgcr_set_callback(nullptr, nullptr, nullptr),
        vpgcr_cancel(nullptr), vpgcr_withdraw_cancel(nullptr)}) {
    EXPECT_TRUE(refused(error, "there is no solver"));
  }
  EXPECT_FALSE(vpgcr_converged(nullptr));
  EXPECT_TRUE(ok(vpgcr_destroy(nullptr)));

  EXPECT_TRUE(refused(vpgcr_create(nullptr, ""), "the solver is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_compute(solver, nullptr, nullptr), "A is a null pointer"));
  ASSERT_TRUE(ok(compute(a)));
  EXPECT_TRUE(refused(vpgcr_update(solver, nullptr, nullptr), "A is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_update_values(solver, 7, nullptr), "values is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_solve(solver, 3, 1, nullptr, x), "b is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_solve(solver, 3, 1, b, nullptr), "x is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_get_report(solver, nullptr), "report is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_set_option(solver, nullptr, "1"), "name is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_set_option(solver, "tol", nullptr), "value is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_get_option(solver, nullptr, &text), "name is a null pointer"));
  EXPECT_TRUE(refused(vpgcr_get_option(solver, "tol", nullptr), "value is a null pointer"));
}

TEST_F(CInterface, KeepsALastErrorForEachThread) {
  vpgcr_cancel(nullptr);
  std::thread([] {
    EXPECT_STREQ(vpgcr_last_error(), "");
    vpgcr_create(nullptr, "");
  }).join();
  EXPECT_TRUE(ok(compute(small())));
  EXPECT_TRUE(mentions(vpgcr_last_error(), "there is no solver"));
}

#ifdef VPGCR_WITH_CUDA
// This program has a CUDA runtime of its own, apart from the one inside the library, as a user's would.
TEST_F(CInterface, TakesGpuArraysOnTheCallersStream) {
  if (vpgcr_gpu_count() == 0 && !std::getenv("VPGCR_REQUIRE_GPU")) GTEST_SKIP() << "no GPU";
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  std::vector<std::shared_ptr<void>> arrays;
  const auto on_gpu = [&]<class T, std::size_t size>(const T(&host)[size]) {
    void* array = nullptr;
    EXPECT_EQ(cudaMalloc(&array, sizeof host), cudaSuccess);
    arrays.emplace_back(array, cudaFree);
    EXPECT_EQ(cudaMemcpyAsync(array, host, sizeof host, cudaMemcpyHostToDevice, stream), cudaSuccess);
    return static_cast<T*>(array);
  };
  create("device=cuda");
  ASSERT_TRUE(ok(vpgcr_set_stream(solver, stream)));
  vpgcr_sparse a = pattern(3, 3, 7, on_gpu(offsets), on_gpu(indices));
  a.values = on_gpu(values);
  ASSERT_TRUE(ok(compute(a)));
  double* in_place = on_gpu(b);
  ASSERT_TRUE(ok(vpgcr_solve(solver, 3, 1, in_place, in_place)));
  Vector x(3);
  ASSERT_EQ(cudaMemcpy(x.data(), in_place, sizeof b, cudaMemcpyDeviceToHost), cudaSuccess);
  EXPECT_TRUE(is_near(x, {1, 2, 3}));
  EXPECT_TRUE(ok(vpgcr_set_stream(solver, nullptr)));
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}
#endif

}  // namespace
}  // namespace vpgcr::test

// What must hold for any system: a truthful status, and the same bits on every run.

#include <cmath>
#include <cstdlib>

#include "support.hpp"

namespace vpgcr::test {
namespace {

using Properties = OnDevice;
VPGCR_ON_BOTH_DEVICES(Properties);

/// VPGCR_TEST_SEEDS asks for a longer search.
int seed_count() {
  const char* asked = std::getenv("VPGCR_TEST_SEEDS");
  return asked ? std::stoi(asked) : 40;
}

enum class Family { dominant, indefinite, badly_scaled, singular, incompatible, nearly_singular };

template <class S>
S conjugate(S value) {
  if constexpr (std::is_same_v<S, Complex>) return std::conj(value);
  return value;
}

/// General, symmetric or Hermitian. A chain of couplings keeps it irreducible.
template <class S>
Rows<S> random_matrix(Random& random, bool dominant) {
  const Index n = 2 + random.below(40);
  const Index symmetry = random.below(3);
  const Index sparsity = 1 + random.below(8);
  Rows<S> a(n, std::vector<S>(n));
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      if (j != i - 1 && random.below(sparsity) > 0) continue;
      a[i][j] = random.value<S>();
      a[j][i] = symmetry == 0 ? random.value<S>() : symmetry == 1 ? a[i][j] : conjugate(a[i][j]);
    }
  }
  for (Index i = 0; i < n; ++i) {
    double others = 0.1;
    for (const S value : a[i]) others += std::abs(value);
    a[i][i] = dominant ? others : random.value();
  }
  return a;
}

/// Scales rows and columns alike, or each by themselves, over twelve decades.
template <class S>
void scale_badly(Random& random, Rows<S>& a) {
  const bool alike = random.below(2) == 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double of_row = std::pow(10.0, 6 * random.value());
    const double of_column = alike ? of_row : std::pow(10.0, 6 * random.value());
    for (std::size_t j = 0; j < a.size(); ++j) {
      a[i][j] *= of_row;
      a[j][i] *= of_column;
    }
  }
}

/// Makes the last row and column copies of the first, but for `gap` on the diagonal.
template <class S>
void repeat_first_unknown(Rows<S>& a, double gap) {
  a.back() = a.front();
  for (std::vector<S>& row : a) row.back() = row.front();
  a.back().back() *= 1 + gap;
}

Options with_random_method(Random& random, Options options) {
  options.inner_solver = static_cast<InnerSolver>(random.below(7));
  if (options.inner_solver != InnerSolver::jor && options.inner_solver != InnerSolver::sor)
    options.preconditioner = static_cast<Preconditioner>(random.below(7));
  if (options.preconditioner != Preconditioner::lu)
    options.inner_precision = static_cast<Precision>(random.below(5));
  options.max_iterations = 30;
  options.inner_max_iterations = 1 + random.below(20);
  options.restart = 1 + random.below(30);
  return options;
}

/// `solve` itself checks that the status is truthful and x finite.
template <class S>
void check_random_system(const Options& options, Family family, int seed) {
  SCOPED_TRACE("seed " + std::to_string(seed));
  Random random(seed);
  Rows<S> rows = random_matrix<S>(random, family != Family::indefinite);
  if (family == Family::badly_scaled) scale_badly(random, rows);
  if (family == Family::singular || family == Family::incompatible) repeat_first_unknown(rows, 0);
  if (family == Family::nearly_singular) repeat_first_unknown(rows, std::pow(10.0, -4 - random.below(12)));
  const CsrMatrix<S> a = sparse(rows);
  std::vector<S> b = random_vector<S>(a.rows, seed + 1'000'000);
  if (family == Family::singular || family == Family::badly_scaled) b = multiply(a, b);

  const Solution<S> solution = solve(options, a, b);
  if (family == Family::incompatible) {
    EXPECT_EQ(solution.report.reason, Reason::incompatible_source) << describe(solution.report);
  } else if (family == Family::singular) {
    EXPECT_TRUE(converged(solution.report));
  } else if (const std::vector<S> direct = dense_solve(rows, b); relative_residual(a, b, direct) < 1e-10) {
    EXPECT_TRUE(converged(solution.report));
    if (family == Family::dominant) {
      EXPECT_LE(relative_error(solution.x, direct), 1e-6);
    }
  }
  EXPECT_LE(solution.residual, 1 + 1e-6) << "x is worse than zero";

  const Options named = with_random_method(random, options);
  try {
    EXPECT_LE(solve(named, a, b).residual, 1 + 1e-6) << describe(named);
  } catch (const Error& error) {
    // A factorisation that was asked for by name may refuse a singular matrix.
    EXPECT_TRUE(named.preconditioner == Preconditioner::lu && family >= Family::singular)
        << describe(named) << ": " << error.what();
  }
}

void check_family(const Options& options, Family family) {
  for (int seed = 0; seed < seed_count(); ++seed)
    (seed % 2 == 0 ? check_random_system<double> : check_random_system<Complex>)(options, family, seed);
}

TEST_P(Properties, DominantSystemsMatchADenseSolve) { check_family(on_device(), Family::dominant); }
TEST_P(Properties, IndefiniteSystemsConverge) { check_family(on_device(), Family::indefinite); }
TEST_P(Properties, BadlyScaledSystemsConverge) { check_family(on_device(), Family::badly_scaled); }
TEST_P(Properties, SingularSystemsConverge) { check_family(on_device(), Family::singular); }
TEST_P(Properties, IncompatibleSystemsSaySo) { check_family(on_device(), Family::incompatible); }
TEST_P(Properties, NearlySingularSystemsAreTruthful) { check_family(on_device(), Family::nearly_singular); }

/// Two steps show a difference in any bit of the set-up or of a kernel.
template <class S>
void expect_same_bits(Options options, const CsrMatrix<S>& a, const std::vector<S>& b,
                      const Auxiliary<S>& auxiliary = {}) {
  options.max_iterations = 2;
  options.inner_max_iterations = 5;
  options.threads = 1;
  Solver<S> solver(options);
  const Solution<S> first = solve(solver.compute(a.view(), auxiliary), a, b);
  const auto expect_same = [&](Solver<S>& other) {
    std::vector<S> x(b.size());
    EXPECT_EQ(other.solve(b, x).history, first.report.history) << describe(other.options());
    EXPECT_TRUE(x == first.x) << describe(other.options());
  };
  expect_same(solver);
  for (const int threads : {2, 5}) {
    options.threads = threads;
    options.graphs = threads == 2;
    expect_same(Solver<S>(options).compute(a.view(), auxiliary));
  }
}

TEST_P(Properties, NodalMethodsGiveTheSameBitsOnAnyThreadsWithOrWithoutGraphs) {
  // Large enough for the work to be shared among threads.
  const auto a = grid(190);
  const Vector b = random_vector(a.rows);
  const Options methods[] = {
      {},
      {.inner_precision = Precision::fp16, .inner_solver = InnerSolver::jor},
      {.inner_precision = Precision::bf16, .inner_solver = InnerSolver::sor},
      {.inner_precision = Precision::fp32,
       .inner_solver = InnerSolver::cg,
       .preconditioner = Preconditioner::jacobi},
      {.inner_precision = Precision::fp64,
       .inner_solver = InnerSolver::bicgstab,
       .preconditioner = Preconditioner::ilu},
      {.inner_solver = InnerSolver::gmres, .preconditioner = Preconditioner::chebyshev}};
  for (const Options& method : methods) expect_same_bits(on_device(method), a, b);
}

TEST_P(Properties, AmsGivesTheSameBitsOnAnyThreadsWithOrWithoutGraphs) {
  const auto system = gallery<Complex>("eddy:16");
  expect_same_bits(on_device(), system.matrix, system.rhs.values, system.auxiliary());
}

}  // namespace
}  // namespace vpgcr::test

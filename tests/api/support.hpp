// Small systems, and arithmetic that shares no code with the solver.
#pragma once

#include <gtest/gtest.h>

#include <complex>
#include <functional>
#include <string>
#include <vector>

#include "vpgcr/gallery.hpp"
#include "vpgcr/solver.hpp"

namespace vpgcr {

// GoogleTest finds these by their name.
inline void PrintTo(Status value, std::ostream* out) { *out << to_string(value); }
inline void PrintTo(Reason value, std::ostream* out) { *out << to_string(value); }
inline void PrintTo(Precision value, std::ostream* out) { *out << to_string(value); }

}  // namespace vpgcr

namespace vpgcr::test {

using Complex = std::complex<double>;
using Vector = std::vector<double>;
using ComplexVector = std::vector<Complex>;
template <class S>
using Rows = std::vector<std::vector<S>>;

inline constexpr Precision named_precisions[] = {Precision::fp64, Precision::fp32, Precision::fp16,
                                                 Precision::bf16};

/// Its parameter is the device.
class OnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override;
  [[nodiscard]] Options on_device(Options options = {}) const;
  /// `options` with the automatic precision, then with each named one.
  [[nodiscard]] std::vector<Options> in_each_precision(const Options& options = {}) const;
};

#define VPGCR_ON_BOTH_DEVICES(Suite)                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("cpu", "cuda"), \
                           [](const auto& instance) { return instance.param; })

/// The same numbers with every standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15U + 1) {}
  /// In [-1, 1), in each part.
  template <class S = double>
  S value() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    S drawn = static_cast<double>(state_ >> 11) * 0x1p-52 - 1;
    if constexpr (std::is_same_v<S, Complex>) drawn.imag(value());
    return drawn;
  }
  Index below(Index count) { return static_cast<Index>((value() + 1) / 2 * count); }

 private:
  std::uint64_t state_;
};

template <class S = double>
std::vector<S> random_vector(std::size_t size, std::uint64_t seed = 1) {
  Random random(seed);
  std::vector<S> values(size);
  for (S& value : values) value = random.value<S>();
  return values;
}

template <class S>
std::vector<S> scaled(std::vector<S> values, double factor) {
  for (S& value : values) value *= factor;
  return values;
}

/// The stencil (-1, 2, -1).
CsrMatrix<double> tridiagonal(Index rows);
Rows<double> hilbert(Index rows);

/// Diffusion on a square grid with uneven coefficients. The coupling to a higher neighbour is multiplied by
/// `upward`, that to a lower one by `downward`, and `shift` is added to the diagonal.
template <class S = double>
CsrMatrix<S> grid(Index side, S shift = 0, S upward = 1, S downward = 1);

template <class S = double>
LinearSystem<S> gallery(std::string_view name) {
  return std::get<LinearSystem<S>>(gallery_system(name));
}

template <class S = double>
CsrMatrix<S> sparse(const Rows<S>& rows);
template <class S>
Rows<S> dense(const CsrMatrix<S>& a);
/// Row i of the result is row order[i] of `a`.
template <class S>
CsrMatrix<S> reorder_rows(const CsrMatrix<S>& a, const std::vector<Index>& order);
std::vector<Index> shuffled_order(Index count);

template <class S>
std::vector<S> multiply(const CsrMatrix<S>& a, const std::vector<S>& x);
/// Gaussian elimination with partial pivoting.
template <class S>
std::vector<S> dense_solve(Rows<S> a, std::vector<S> b);
template <class S>
double norm(const std::vector<S>& x);
template <class S>
double relative_error(const std::vector<S>& x, const std::vector<S>& exact);
/// In extended precision.
template <class S>
double relative_residual(const CsrMatrix<S>& a, const std::vector<S>& b, const std::vector<S>& x);

template <class S>
struct Solution {
  Report report;
  std::vector<S> x;
  double residual = 0;  ///< Recomputed here.
};

/// Fails the test unless x and every figure are finite, the residual reported is that of x, and the status
/// is true to it.
template <class S>
void expect_honest(const Options& options, const CsrMatrix<S>& a, const std::vector<S>& b,
                   const Solution<S>& solution);

/// Both call `expect_honest`.
template <class S>
Solution<S> solve(Solver<S>& solver, const CsrMatrix<S>& a, const std::vector<S>& b,
                  const std::vector<S>& guess = {});
template <class S>
Solution<S> solve(const Options& options, const CsrMatrix<S>& a, const std::vector<S>& b,
                  const Auxiliary<S>& auxiliary = {}, const std::vector<S>& guess = {});

std::string describe(const Options& options);
std::string describe(const Report& report);
testing::AssertionResult converged(const Report& report);
testing::AssertionResult has_note(const Report& report, std::string_view words);
testing::AssertionResult refuses(const std::function<void()>& call, ErrorCode code, std::string_view words);

}  // namespace vpgcr::test

#include "matrices/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "matrices/row_survey.hpp"

namespace vpgcr {
namespace {

/// As 12288 is, which round cell sizes give. Of rounded numbers with five digits, one in twenty is.
bool is_product_of_short(std::uint64_t digits) {
  for (const unsigned factor : {2U, 3U, 5U}) {
    while (digits % factor == 0) digits /= factor;
  }
  return digits < 100;
}

/// The digits of a value that may have been rounded to them; 0 for one that is likelier exact.
int rounded_digits(double value) {
  std::string digits = fmt::format("{}", value);
  digits.erase(std::min(digits.find('e'), digits.size()));
  std::erase_if(digits, [](char c) { return c < '0'; });
  digits.erase(0, digits.find_first_not_of('0'));
  digits.erase(digits.find_last_not_of('0') + 1);
  const auto count = static_cast<int>(digits.size());
  if (count >= 15) return count;
  const bool is_short = count < 5;  // As -1 or 0.25.
  const bool is_sum_of_short =
      digits.find("000") != digits.npos || digits.find("999") != digits.npos;  // 4.000001
  const bool is_binary_fraction =
      value != std::round(value) && static_cast<float>(value) == value;  // 1.03125
  return is_short || is_sum_of_short || is_binary_fraction || is_product_of_short(std::stoull(digits))
             ? 0
             : count;
}

template <class W>
void compare_long_rows(Context& context, const Csr<W>& a, const ClassifyRows<W>& classify,
                       std::array<double, ClassifyRows<W>::kinds>& counts) {
  using Rows = ClassifyRows<W>;
  if (counts[Rows::long_row] == 0) return;
  const Buffer<Index> rows = rows_longer_than(context, *a.pattern, longest_walked_row);
  const auto [unsymmetric, not_hermitian] =
      measure(context, rows.count() * CompareLongRows<W>::parts, CompareLongRows<W>{classify, rows.data()});
  counts[Rows::unsymmetric] += unsymmetric;
  counts[Rows::not_hermitian] += not_hermitian;
}

}  // namespace

int significant_digits(const std::vector<double>& values) {
  constexpr int digits_of_fp32 = 7;
  std::vector<int> digits;
  bool all_fp32 = true;
  for (const double value : values) {
    const int own = rounded_digits(value);
    if (own == 0) continue;
    digits.push_back(own);
    all_fp32 = all_fp32 && std::abs(value) < 1e38 && static_cast<float>(value) == value;
  }
  if (digits.empty()) return 16;
  // A few entries may have been touched after the rounding, as by a boundary condition.
  const auto most = digits.begin() + static_cast<std::ptrdiff_t>(digits.size() * 9 / 10);
  std::nth_element(digits.begin(), most, digits.end());
  return all_fp32 && *most >= 15 ? digits_of_fp32 : std::min(*most, 16);
}

template <class W>
MeasuredMatrix<W> analyse(Context& context, Csr<W> a, const MatrixTraits* before) {
  const auto phase = context.phase("analysis");
  Scaling<W> scaling(context, a);
  using Rows = ClassifyRows<W>;
  const auto rows_of = [&](std::uint32_t mirrored_one_in) {
    return Rows{a.ref(), scaling.factors.data(), mirrored_one_in};
  };
  const bool samples = before && a.rows() > 100'000;
  const std::vector<double> values = sample_values(context, a);
  launch(context, a.rows(), rows_of(samples ? 16 : 0));
  const int digits = significant_digits(values);  // While a GPU is at that.
  auto rows = read_totals<Rows::kinds>(context);
  if (samples) compare_long_rows(context, a, rows_of(1), rows);
  const auto vanishes = [&](int checksum) { return std::abs(rows[checksum]) < Rows::asymmetry / 100; };
  const bool is_plainly_symmetric = rows[Rows::unchecked] == 0 && vanishes(Rows::real_skew) &&
                                    vanishes(Rows::imaginary_skew) &&
                                    (rows[Rows::not_hermitian] > 0 || vanishes(Rows::imaginary_even));
  const bool is_as_before = samples && (rows[Rows::unsymmetric] == 0) == before->symmetric &&
                            (rows[Rows::not_hermitian] == 0) == before->hermitian;
  if (!is_plainly_symmetric && !is_as_before) {
    rows = measure(context, a.rows(), rows_of(1));
    compare_long_rows(context, a, rows_of(1), rows);
  }
  const auto [above, below] = measure(context, a.rows(), FindTriangles{a.pattern->ref()});
  MatrixTraits traits = traits_of_rows<W>(rows);
  traits.symmetric = rows[Rows::unsymmetric] == 0;
  traits.hermitian = rows[Rows::not_hermitian] == 0;
  traits.positive_diagonal = scaling.phases.empty() && traits.zero_diagonals == 0;
  traits.one_triangle = (above > 0) != (below > 0) && !traits.symmetric;
  traits.digits = digits;
  return {std::move(a), std::move(scaling), traits};
}

template <class W>
void match_scale(Context& context, MeasuredMatrix<W>& matrix, const Scaling<W>& wanted) {
  const auto [logarithms, count] = measure(
      context, matrix.csr.rows(), CompareScalings{matrix.scaling.factors.data(), wanted.factors.data()});
  const int exponent = count > 0 ? static_cast<int>(std::lround(logarithms / count)) : 0;
  if (exponent == 0) return;
  Buffer<W>& values = matrix.csr.values;
  // The factors are roots, so it is applied twice.
  for (int half = 0; half < 2; ++half)
    launch(context, values.count(), ScaleAdd<W>{values.data(), std::ldexp(1.0, exponent), values.data()});
  matrix.scaling = Scaling<W>(context, matrix.csr);
}

template <class W>
RowWeights row_weights(Context& context, const Csr<W>& a) {
  const auto [coupling, dominance, lone_diagonal, whole] =
      measure(context, a.rows(), LargestRowSizes<W>{a.ref()});
  if (dominance <= penalty_ratio && (coupling == 0 || lone_diagonal <= penalty_ratio * coupling))
    return {{}, whole};
  Buffer<double> weights(context, a.rows());
  launch(context, a.rows(), PenaltyWeights<W>{a.ref(), coupling, weights.data()});
  const double largest_row = measure(context, a.rows(), LargestRow<W>{a.ref(), weights.data()})[0];
  return {std::move(weights), largest_row};
}

template <class W>
Buffer<Index> empty_rows(Context& context, const Scaling<W>& scaling) {
  Buffer<Index> flags(context, scaling.factors.size() + 1);
  launch(context, scaling.factors.count(), FlagZeros{scaling.factors.data(), flags.data()});
  return flagged_subset(context, std::move(flags)).members;
}

#define VPGCR_INSTANTIATE(W)                                                  \
  template MeasuredMatrix<W> analyse(Context&, Csr<W>, const MatrixTraits*);  \
  template void match_scale(Context&, MeasuredMatrix<W>&, const Scaling<W>&); \
  template RowWeights row_weights(Context&, const Csr<W>&);                   \
  template Buffer<Index> empty_rows(Context&, const Scaling<W>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

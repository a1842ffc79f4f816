#include "matrices/analysis.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "kernels/analysis.hpp"
#include "kernels/true_residual.hpp"

namespace vpgcr {
namespace {

int shortest_digits(double value) {
  std::array<char, 32> text{};
  char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return static_cast<int>(
      std::count_if(text.data(), std::find(text.data(), end, 'e'), [](char c) { return c >= '0'; }));
}

template <class W>
std::vector<double> sample_values(Context& context, const Csr<W>& a) {
  Buffer<W> sample(context, a.entries() > 0 ? 512 : 0);
  launch(context, sample.count(), SampleValues<W>{a.values.data(), a.entries(), sample.data()});
  std::vector<double> values;
  for (const W value : sample.to_host())
    values.insert(values.end(), {real_part(value), imaginary_part(value)});
  return values;
}

}  // namespace

int significant_digits(const std::vector<double>& values) {
  // Shorter values, such as -1 or 0.25, are likelier exact than rounded.
  constexpr int fewest_digits = 5;
  constexpr int digits_of_fp32 = 7;
  std::vector<int> digits;
  bool all_fp32 = true;
  for (const double value : values) {
    const int own = shortest_digits(value);
    if (own < fewest_digits) continue;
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
  Scaling<W> scaling(context, a);
  using Rows = ClassifyRows<W>;
  const auto classify = [&](bool samples) {
    return measure(context, a.rows(), Rows{a.ref(), scaling.factors.data(), samples});
  };
  const bool samples = before && a.rows() > 100'000;
  auto rows = classify(samples);
  if (samples && ((rows[Rows::unsymmetric] == 0) != before->symmetric ||
                  (rows[Rows::not_hermitian] == 0) != before->hermitian))
    rows = classify(false);
  const auto [above, below] = measure(context, a.rows(), FindTriangles{a.pattern->ref()});
  MatrixTraits traits;
  traits.symmetric = rows[Rows::unsymmetric] == 0;
  traits.hermitian = rows[Rows::not_hermitian] == 0;
  traits.zero_diagonals = static_cast<Index>(rows[Rows::zero_diagonal]);
  traits.empty_rows = static_cast<Index>(rows[Rows::empty]);
  traits.positive_diagonal = scaling.phases.empty() && traits.zero_diagonals == 0;
  traits.diagonal = rows[Rows::coupled] == 0;
  traits.one_triangle = (above > 0) != (below > 0) && !traits.symmetric;
  traits.nodal = rows[Rows::sums_to_zero] > 0.5 * rows[Rows::coupled];
  traits.edge_like = !traits.nodal && rows[Rows::mixed_signs] > 0.5 * rows[Rows::coupled];
  traits.digits = significant_digits(sample_values(context, a));
  return {std::move(a), std::move(scaling), traits};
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

#define VPGCR_INSTANTIATE(W)                                                 \
  template MeasuredMatrix<W> analyse(Context&, Csr<W>, const MatrixTraits*); \
  template RowWeights row_weights(Context&, const Csr<W>&);                  \
  template Buffer<Index> empty_rows(Context&, const Scaling<W>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

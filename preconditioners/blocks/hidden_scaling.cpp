// If diag(d) A is symmetric, each pair of mirrored entries gives a ratio d[i] / d[j]. They are multiplied
// along a spanning forest, which grows as in Boruvka's algorithm, in a number of rounds that is logarithmic.

#include "preconditioners/blocks/hidden_scaling.hpp"

#include <algorithm>

#include "preconditioners/blocks/hidden_scaling_kernels.hpp"

namespace vpgcr {
namespace {

/// The strong links come first, since cancellation has taken none of their digits. The gradients of edge
/// elements need d to the last of them.
constexpr double strong_link = 1e-2;
constexpr double weak_link = 1e-8;

template <class W>
struct GrowingForest {
  Buffer<Index> parents;
  Buffer<W> ratios;
  RatioForest<W> ref() { return {parents.data(), ratios.data()}; }
};

template <class W>
Buffer<W> factors_along_a_forest(Context& context, const MeasuredMatrix<W>& a) {
  constexpr int most_rounds = 64;
  const Index rows = a.csr.rows();
  GrowingForest<W> forest{sequence(context, rows), filled(context, rows, from_parts<W>(1))};
  GrowingForest<W> next{Buffer<Index>(context, rows), Buffer<W>(context, rows)};
  Buffer<Index> neighbours(context, rows);
  for (const double weakest : {strong_link, weak_link}) {
    const Links<W> links{a.csr.ref(), a.scaling.factors.data(), weakest};
    for (int round = 0; round < most_rounds; ++round) {
      Buffer<Index> chosen = filled(context, rows, rows);
      const ProposeLinks<W> propose{links, forest.parents.data(), neighbours.data(), chosen.data()};
      if (measure(context, rows, propose)[0] == 0) break;
      launch(context, rows, HookTrees<W>{links, neighbours.data(), chosen.data(), forest.ref(), next.ref()});
      while (measure(context, rows, ShortenPaths<W>{next.ref(), forest.ref()})[0] > 0)
        std::swap(forest, next);
    }
  }
  return std::move(forest.ratios);
}

/// d has a free factor. It is that of a row whose phase most others share, so that the bulk of a real matrix
/// stays real and positive.
template <class W>
W typical_factor(Context& context, const Csr<W>& a, const Buffer<W>& d) {
  Buffer<W> on_device(context, 64);
  launch(context, on_device.count(), SampleScaledDiagonal<W>{a.ref(), d.data(), on_device.data()});
  std::vector<W> sample = on_device.to_host();
  std::erase_if(sample, [](W value) { return is_zero(value) || !is_finite(value); });
  const auto distance_to_the_rest = [&](W own) {
    double sum = 0;
    for (const W other : sample) sum += magnitude(own / magnitude(own) - other / magnitude(other));
    return sum;
  };
  return sample.empty() ? from_parts<W>(1) : std::ranges::min(sample, {}, distance_to_the_rest);
}

/// Convection has a d too, but one that grows exponentially while the diagonal stays level. The residual of
/// the scaled rows would say little of the true one.
template <class W>
bool normalise_if_moderate(Context& context, const MeasuredMatrix<W>& a, Buffer<W>& d) {
  constexpr double range_of_units = 1e7;
  const auto [largest, inverse_smallest, largest_root, inverse_root] = measure(
      context, d.count(),
      NormaliseFactors<W>{d.data(), typical_factor(context, a.csr, d), a.scaling.inverse_factors.data()});
  // The volumes of graded cells go as the diagonal to the power 1.5.
  return largest * inverse_smallest <
         std::min(range_of_units * std::pow(largest_root * inverse_root, 3), 1e100);
}

/// Finite differences have the field as their unknown, where the gradient is for its integral along an edge.
/// Returns the factors between the two, which a stretched coordinate makes complex. Empty if there are none.
template <class W>
Buffer<W> fit_to_gradient(Context& context, const MeasuredMatrix<W>& a, const Csr<double>& gradient) {
  constexpr double stencil = 13;
  // The ratios of finite elements are off by their mass term, which must not be taken for a scaling.
  constexpr double beyond_a_mass_term = 1e-2;
  if (a.csr.entries() > stencil * a.csr.rows()) return {};
  Buffer<W> values(context, a.csr.entries());
  launch(context, a.csr.rows(), CompareEdgesOfFaces<W>{a.csr.ref(), gradient.ref(), values.data()});
  MeasuredMatrix<W> ratios = analyse(context, Csr<W>{a.csr.pattern, std::move(values)});
  Buffer<W> factors = symmetrise_rows(context, ratios, ratios).rows;
  if (measure(context, factors.count(), DistanceFromOne<W>{factors.data()})[0] < beyond_a_mass_term)
    return {};
  return factors;
}

}  // namespace

template <class W>
MeasuredMatrix<W> scaled_by(Context& context, const MeasuredMatrix<W>& a, const W* rows, const W* columns) {
  Buffer<W> values(context, a.csr.entries());
  launch(context, a.csr.rows(), ScaleEntries<W>{a.csr.ref(), rows, columns, values.data()});
  MeasuredMatrix<W> scaled = analyse(context, Csr<W>{a.csr.pattern, std::move(values)});
  scaled.traits.digits = a.traits.digits;
  return scaled;
}

template <class W>
HiddenScaling<W> symmetrise_rows(Context& context, const MeasuredMatrix<W>& a, MeasuredMatrix<W>& scaled) {
  constexpr Index samples = 128;
  if (a.traits.is_symmetric_or_hermitian() || a.traits.one_triangle ||
      measure(context, samples, SampleLoops<W>{{a.csr.ref(), a.scaling.factors.data(), strong_link}})[0] > 0)
    return {};
  Buffer<W> factors = factors_along_a_forest(context, a);
  if (!normalise_if_moderate(context, a, factors)) return {};
  MeasuredMatrix<W> found = scaled_by<W>(context, a, factors.data(), nullptr);
  if (!found.traits.symmetric) return {};
  scaled = std::move(found);
  return {.rows = std::move(factors)};
}

template <class W>
HiddenScaling<W> symmetrise(Context& context, const MeasuredMatrix<W>& a, const Csr<double>* gradient,
                            MeasuredMatrix<W>& scaled) {
  MeasuredMatrix<W> found;
  HiddenScaling<W> scaling = symmetrise_rows(context, a, found);
  if (!scaling) return {};
  const Index rows = a.csr.rows();
  if (gradient) scaling.columns = fit_to_gradient(context, found, *gradient);
  if (!scaling.columns.empty()) {
    launch(context, rows, ScaleAdd<W>{scaling.rows.data(), 1, scaling.rows.data(), scaling.columns.data()});
    found = scaled_by(context, a, scaling.rows.data(), scaling.columns.data());
  } else if (!gradient && !found.traits.nodal) {
    Buffer<W> inverses = scaling.rows.clone();
    launch(context, rows, InvertFactors<W>{inverses.data()});
    if (MeasuredMatrix<W> by_columns = scaled_by<W>(context, a, nullptr, inverses.data());
        by_columns.traits.nodal) {
      found = std::move(by_columns);
      scaling = {.columns = std::move(inverses)};
    }
  }
  scaled = std::move(found);
  return scaling;
}

#define VPGCR_INSTANTIATE(W)                                                                         \
  template MeasuredMatrix<W> scaled_by(Context&, const MeasuredMatrix<W>&, const W*, const W*);      \
  template HiddenScaling<W> symmetrise_rows(Context&, const MeasuredMatrix<W>&, MeasuredMatrix<W>&); \
  template HiddenScaling<W> symmetrise(Context&, const MeasuredMatrix<W>&, const Csr<double>*,       \
                                       MeasuredMatrix<W>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

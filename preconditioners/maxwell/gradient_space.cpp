#include "preconditioners/maxwell/gradient_space.hpp"

#include "matrices/graph_kernels.hpp"
#include "preconditioners/maxwell/gradient_space_kernels.hpp"

namespace vpgcr {
namespace {

/// What assembly leaves in the sum of a few tens of entries.
constexpr double noise_of_fp64 = 1e-15;

struct FlaggedNodes {
  Buffer<Index> flags;
  double in_conductors;
  double others;
};

template <class W>
FlaggedNodes flag_nodes(Context& context, const GradientResponse<W>& response, const Transfer& gradient,
                        bool with_energy) {
  Buffer<Index> flags(context, response.energies.size() + 1);
  const auto [in_conductors, others] = measure(
      context, response.energies.count(),
      FlagByEnergy{response.energies.data(), gradient.back.pattern->ref(), gradient.forward.pattern->ref(),
                   response.null_threshold(), with_energy, flags.data()});
  return {std::move(flags), in_conductors, others};
}

}  // namespace

template <class W>
GradientResponse<W>::GradientResponse(Context& context, const Scaling<W>& scaling, int digits,
                                      const Transfer& gradient, Csr<W> product)
    : a_gradient(std::move(product)), energies(context, gradient.back.rows()) {
  const RelativeEnergy<W> energy{gradient.back.ref(), a_gradient.ref(), scaling.inverse_factors.data(),
                                 complex_values_of_back<W>(gradient)};
  const auto [positive, negative, most_negative, inverse_smallest] =
      measure(context, energies.count(), MeasureEnergies<W>{energy, energies.data()});
  noise_in_null_space = std::min(positive, negative);
  // The signs reveal the noise of entries that were rounded and then scaled, whose digits look full.
  noise = std::max(noise_of_fp64, noise_in_null_space);
  // On a regular mesh all rows round alike, and give one sign. Larger energies than that are a mass term.
  if (const double of_digits = std::pow(10.0, 1 - digits); of_digits * inverse_smallest > 1)
    noise = std::max(noise, of_digits);
  const double above_noise = measure(context, energies.count(), SmallestAbove{energies.data(), 3 * noise})[0];
  faintest_mass = 1 / std::max(above_noise, 1.0);
  has_negative_mass = most_negative > std::max(null_threshold(), 1e-6);
}

template <class W>
Buffer<std::uint8_t> clear_noise(Context& context, const Csr<W>& a, const Csr<double>& gradient, double noise,
                                 Csr<W>& product, const Subset* nodes) {
  Buffer<std::uint8_t> keep(context, product.entries());
  launch(context, a.rows(),
         ClearNoise<W>{a.ref(), gradient.ref(), noise, product.pattern->ref(),
                       nodes ? nodes->places.data() : nullptr, product.values.data(), keep.data()});
  return keep;
}

template <class W>
Subset nodes_with_energy(Context& context, const GradientResponse<W>& response, const Transfer& gradient) {
  FlaggedNodes nodes = flag_nodes(context, response, gradient, true);
  if (nodes.in_conductors == 0 && nodes.others > 0) nodes.flags.zero();
  return flagged_subset(context, std::move(nodes.flags));
}

template <class W>
std::optional<NullGradients> null_gradients(Context& context, const MeasuredMatrix<W>& a,
                                            const Transfer& gradient) {
  // Only what is null beyond doubt counts, or a regular system would lose part of its source.
  const auto response_to = [&](const Transfer& gradients) {
    GradientResponse<W> found(context, a, gradients);
    found.noise = std::max(noise_of_fp64, found.noise_in_null_space);
    return found;
  };
  GradientResponse<W> response = response_to(gradient);
  const Index nodes = gradient.back.rows();
  // Nodes are linked where A G is more than noise. A constant on one such island may still be null.
  const Buffer<std::uint8_t> signal =
      clear_noise(context, a.csr, gradient.forward, response.null_threshold(), response.a_gradient);
  const Subset live = flagged_subset(context, flag_nodes(context, response, gradient, true).flags);
  Buffer<Index> live_or_not = live.places.clone();
  launch(context, nodes, Relabel{live_or_not.data(), live.members.data()});
  const PatternPtr acted_on = extraction(context, *response.a_gradient.pattern,
                                         {a.csr.rows(), nullptr, nodes, live_or_not.data(), signal.data()})
                                  .pattern;
  // Only their own edges link them. Those in between would tie a conductor to a wall nearby.
  const Selection of_live_nodes{live.members.count(), live.members.data(), a.csr.rows(), nullptr};
  const PatternPtr links = product_pattern(
      context, *extraction(context, *gradient.back.pattern, of_live_nodes).pattern, *acted_on);
  const Csr<double> merge = indicator(context, connected_columns(context, *links));

  Transfer merged{drop_zeros(context, multiply(context, gradient.forward, merge)), {}};
  merged.back = transpose(context, merged.forward);
  const Subset null = flagged_subset(context, flag_nodes(context, response_to(merged), merged, false).flags);
  if (null.members.empty()) return std::nullopt;
  return NullGradients{restrict_to(context, merged, null), response.noise_in_null_space};
}

template <class W>
Transfer without_blurred_columns(Context& context, const Csr<W>& a, const NullGradients& null) {
  // Far below any tolerance, and above what the rounding of a small factorisation leaves.
  constexpr double harmless_blur = 1e-11;
  Csr<W> product = multiply(context, a, null.basis.forward);
  const Buffer<std::uint8_t> signal =
      clear_noise(context, a, null.basis.forward, std::max(harmless_blur, 100 * null.noise), product);
  Buffer<Index> flags = filled<Index>(context, product.columns() + 1, 1);
  launch(context, product.entries(),
         UnflagColumns{product.pattern->indices.data(), signal.data(), flags.data()});
  return restrict_to(context, null.basis, flagged_subset(context, std::move(flags)));
}

Transfer restrict_to(Context& context, const Transfer& transfer, const Subset& nodes) {
  const Index rows = transfer.forward.rows();
  const Index count = nodes.members.count();
  const Rearrangement forward =
      extraction(context, *transfer.forward.pattern, {rows, nullptr, count, nodes.places.data()});
  const Rearrangement back =
      extraction(context, *transfer.back.pattern, {count, nodes.members.data(), rows, nullptr});
  Transfer part{forward.of(context, transfer.forward), back.of(context, transfer.back)};
  if (!transfer.complex_forward) return part;
  part.complex_forward = forward.of(context, transfer.complex_forward);
  part.complex_back = back.of(context, transfer.complex_back);
  return part;
}

#define VPGCR_INSTANTIATE(W)                                                                              \
  template struct GradientResponse<W>;                                                                    \
  template Buffer<std::uint8_t> clear_noise(Context&, const Csr<W>&, const Csr<double>&, double, Csr<W>&, \
                                            const Subset*);                                               \
  template Transfer without_blurred_columns(Context&, const Csr<W>&, const NullGradients&);               \
  template Subset nodes_with_energy(Context&, const GradientResponse<W>&, const Transfer&);               \
  template std::optional<NullGradients> null_gradients(Context&, const MeasuredMatrix<W>&, const Transfer&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

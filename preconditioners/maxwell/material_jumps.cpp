#include "preconditioners/maxwell/material_jumps.hpp"

#include "preconditioners/maxwell/floquet.hpp"
#include "preconditioners/maxwell/material_jumps_kernels.hpp"

namespace vpgcr {
namespace {

/// The pattern of the transfer's `forward`, with the twins among its columns. Null if none are needed.
PatternPtr with_twins(Context& context, const Transfer& transfer, const double* roots) {
  // Fewer are slivers, or so small a part that the outer iteration makes up for it.
  constexpr double least_twins = 50;
  // More lie on no surface. It is then the basis functions that differ.
  constexpr double largest_share = 0.5;
  const Pattern& given = *transfer.forward.pattern;
  const Index nodes = given.columns;
  Buffer<double> limits(context, nodes);
  Buffer<Index> flags(context, std::size_t{2} * nodes + 1);
  const double twins =
      measure(context, nodes, FlagTwins{transfer.back.pattern->ref(), roots, limits.data(), flags.data()})[0];
  if (twins < least_twins || twins > largest_share * nodes) return nullptr;

  const Subset all = flagged_subset(context, std::move(flags));
  const auto ends = std::make_shared<Pattern>(Pattern{given.rows, all.members.count(), given.offsets.clone(),
                                                      Buffer<Index>(context, given.entries())});
  launch(context, given.rows,
         MoveEdgesToTwins{given.ref(), roots, limits.data(), all.places.data(), ends->indices.data()});
  return ends;
}

}  // namespace

std::optional<TwinnedNodes> twin_nodes_at_jumps(Context& context, const Pattern& a, const double* roots,
                                                const EdgeSpace& space) {
  const PatternPtr ends = space.thin_layers ? nullptr : with_twins(context, space.gradient, roots);
  if (!ends) return std::nullopt;
  Buffer<EdgeVector> vectors = space.edge_vectors.clone();
  launch(context, ends->rows,
         RenameEnds{space.gradient.forward.pattern->ref(), ends->indices.data(), vectors.data()});
  const PatternPtr edges_of_node = transposition(context, *ends).pattern;
  return TwinnedNodes{{{{ends}, {edges_of_node}}, space.axes, std::move(vectors)},
                      product_pattern(context, *edges_of_node, *product_pattern(context, a, *ends))};
}

std::vector<Transfer> twin_components_at_jumps(Context& context, const double* roots,
                                               const EdgeSpace& space) {
  std::vector<Transfer> twinned;
  for (const Transfer& given : space.components) {
    const bool suits = !space.thin_layers && longest_row(context, *given.forward.pattern) <= 2;
    const PatternPtr ends = suits ? with_twins(context, given, roots) : nullptr;
    if (!ends) return {};
    const Rearrangement transposing = transposition(context, *ends);
    Transfer& own = twinned.emplace_back(
        Transfer{{ends, given.forward.values.clone()}, transposing.of(context, given.forward)});
    if (!given.complex_forward) continue;
    own.complex_forward = {ends, given.complex_forward.values.clone()};
    own.complex_back = conjugated(context, transposing.of(context, given.complex_forward));
  }
  return twinned;
}

}  // namespace vpgcr

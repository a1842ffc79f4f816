#include "preconditioners/maxwell/material_jumps.hpp"

#include "preconditioners/maxwell/material_jumps_kernels.hpp"

namespace vpgcr {

std::optional<TwinnedNodes> twin_nodes_at_jumps(Context& context, const Pattern& a, const double* roots,
                                                const EdgeSpace& space) {
  // Fewer are slivers, or so small a part that the outer iteration makes up for it.
  constexpr double least_twins = 50;
  // Its diagonals differ as much, and the smoother's blocks are made of the nodes as they are.
  if (space.thin_layers) return std::nullopt;
  const Pattern& gradient = *space.gradient.forward.pattern;
  const Index nodes = gradient.columns;
  Buffer<double> limits(context, nodes);
  Buffer<Index> flags(context, std::size_t{2} * nodes + 1);
  const FlagTwins flag{space.gradient.back.pattern->ref(), roots, limits.data(), flags.data()};
  if (measure(context, nodes, flag)[0] < least_twins) return std::nullopt;

  const Subset all = flagged_subset(context, std::move(flags));
  const auto ends = std::make_shared<Pattern>(Pattern{gradient.rows, all.members.count(), gradient.offsets.clone(),
                                                      Buffer<Index>(context, gradient.entries())});
  Buffer<EdgeVector> vectors(context, gradient.rows);
  launch(context, gradient.rows,
         MoveEdgesToTwins{gradient.ref(), space.edge_vectors.data(), roots, limits.data(), all.places.data(),
                          ends->indices.data(), vectors.data()});
  const PatternPtr edges_of_node = transposition(context, *ends).pattern;
  return TwinnedNodes{{{{ends}, {edges_of_node}}, space.axes, std::move(vectors)},
                      product_pattern(context, *edges_of_node, *product_pattern(context, a, *ends))};
}

}  // namespace vpgcr

#include "preconditioners/maxwell/thin_layers.hpp"

#include "preconditioners/maxwell/edge_geometry_kernels.hpp"

namespace vpgcr {

template <class W>
std::optional<ThinLayers> find_thin_layers(Context& context, const Csr<W>& /*a*/, const Transfer& gradient,
                                           const Buffer<double>& lengths) {
  if (lengths.empty()) return std::nullopt;
  // The outer iteration copes with a few slivers by itself.
  constexpr double slivers = 8;
  const Pattern& ends = *gradient.forward.pattern;
  Buffer<double> longest(context, ends.columns);
  launch(context, ends.columns,
         LongestEdgeAtNode{gradient.back.pattern->ref(), lengths.data(), longest.data()});
  Buffer<std::uint8_t> is_short(context, ends.entries());
  if (measure(context, ends.rows,
              FlagShortEdges{ends.ref(), lengths.data(), longest.data(), is_short.data()})[0] <= slivers) {
    return std::nullopt;
  }

  const PatternPtr short_edges =
      extraction(context, ends, {ends.rows, nullptr, ends.columns, nullptr, is_short.data()}).pattern;
  Partition clusters = connected_columns(context, *short_edges);
  const PatternPtr clusters_of_edge = product_pattern(context, ends, *indicator(context, clusters).pattern);
  const PatternPtr cluster_graph = column_graph(context, *clusters_of_edge);
  Buffer<Index> keys(context, ends.rows);
  launch(context, ends.rows, KeyByClusterPair{clusters_of_edge->ref(), cluster_graph->ref(), keys.data()});
  return ThinLayers{std::move(clusters),
                    parts_of_at_most(context, keys, cluster_graph->entries() + ends.rows, largest_block)};
}

#define VPGCR_INSTANTIATE(W)                                                                    \
  template std::optional<ThinLayers> find_thin_layers(Context&, const Csr<W>&, const Transfer&, \
                                                      const Buffer<double>&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

std::optional<Partition> cluster_blocks(Context& context, const EdgeSpace& space, const Buffer<Index>* nodes,
                                        int copies) {
  if (!space.thin_layers) return std::nullopt;
  const Partition& clusters = space.thin_layers->node_clusters;
  const Buffer<Index> labels =
      nodes ? gathered(context, clusters.labels.data(), *nodes) : clusters.labels.clone();
  Buffer<Index> keys(context, labels.size() * copies);
  for (int copy = 0; copy < copies; ++copy)
    launch(context, labels.count(),
           ShiftIndices{keys.data() + copy * labels.size(), labels.data(), copy * clusters.count});
  return parts_of_at_most(context, keys, copies * clusters.count, largest_block);
}

}  // namespace vpgcr

#include "preconditioners/maxwell/thin_layers.hpp"

#include "preconditioners/maxwell/lower_order.hpp"
#include "preconditioners/maxwell/thin_layers_kernels.hpp"

namespace vpgcr {
namespace {

/// The outer iteration copes with this many short edges by itself.
constexpr double slivers = 8;

/// Edges between the same two clusters share a key.
Partition keys_of_edges(Context& context, const Pattern& ends, const Partition& clusters) {
  const PatternPtr clusters_of_edge = product_pattern(context, ends, *indicator(context, clusters).pattern);
  const PatternPtr cluster_graph = column_graph(context, *clusters_of_edge);
  Buffer<Index> keys(context, ends.rows);
  launch(context, ends.rows, KeyByClusterPair{clusters_of_edge->ref(), cluster_graph->ref(), keys.data()});
  return {std::move(keys), cluster_graph->entries() + ends.rows};
}

/// A flag for each entry of the gradient. Empty if there are only slivers.
Buffer<std::uint8_t> short_by_length(Context& context, const Transfer& gradient,
                                     const Buffer<double>& lengths) {
  const Pattern& ends = *gradient.forward.pattern;
  Buffer<double> longest(context, ends.columns);
  launch(context, ends.columns,
         LongestEdgeAtNode{gradient.back.pattern->ref(), lengths.data(), longest.data()});
  Buffer<std::uint8_t> is_short(context, ends.entries());
  const FlagShortEdges flag{ends.ref(), lengths.data(), longest.data(), is_short.data()};
  if (measure(context, ends.rows, flag)[0] <= slivers) return {};
  return is_short;
}

/// As `short_by_length`, with the thicker layers of a graded stack, which matter at a higher order.
Buffer<std::uint8_t> lines_by_length(Context& context, const Transfer& ends, const Buffer<double>& lengths) {
  // Layers that grow by a fifth double their height in as many.
  constexpr int most_layers = 4;
  Buffer<std::uint8_t> is_short = short_by_length(context, ends, lengths);
  for (int layer = 0; layer < most_layers && !is_short.empty(); ++layer) {
    const Buffer<std::uint8_t> before = is_short.clone();
    const ContinueLines flag{ends.forward.pattern->ref(), ends.back.pattern->ref(), lengths.data(),
                             before.data(), is_short.data()};
    if (measure(context, ends.forward.rows(), flag)[0] == 0) break;
  }
  return is_short;
}

template <class W>
Partition clusters_across_layers(Context& context, const Twins<W>& twins,
                                 const Buffer<std::uint8_t>& is_short) {
  Buffer<Index> parents = sequence(context, twins.ends.columns);
  // Few edges are short, and each would keep one thread of a GPU busy for milliseconds.
  const int spread_bits = context.on_gpu() && twins.ends.rows <= max_rows / 16 ? 4 : 0;
  launch(context, twins.ends.rows << spread_bits,
         UniteAcrossLayers<W>{twins, is_short.data(), {parents.data()}, spread_bits});
  return sets_of(context, parents);
}

/// Edges on a free surface, or on a jump in the material, may pass for short ones. A true layer has soft
/// groups. In a sheet of iron they are only fairly soft, as the air stiffens them, but most of them are.
template <class W>
bool has_soft_groups(Context& context, const Csr<W>& a, const Csr<double>& ends, const Partition& clusters) {
  constexpr double groups_of_slivers = 3 * slivers;
  const Partition keys = keys_of_edges(context, *ends.pattern, clusters);
  const Groups groups = group_by(context, keys.labels, keys.count);
  const auto [soft, fairly_soft, all] =
      measure(context, keys.count,
              CountSoftGroups<W>{a.ref(), ends.ref(), clusters.labels.data(), groups.offsets.data(),
                                 groups.members.data(), keys.labels.data()});
  return soft > groups_of_slivers || fairly_soft > std::max(groups_of_slivers, all / 2);
}

/// As `short_by_length`, from the values of A.
template <class W>
Buffer<std::uint8_t> short_by_twins(Context& context, const Csr<W>& a, const Transfer& ends) {
  const Twins<W> twins{a.ref(), ends.forward.ref(), ends.back.ref()};
  Buffer<std::uint8_t> is_short(context, ends.forward.entries());
  const double found = measure(context, a.rows(), FlagEdgesBetweenTwins<W>{twins, is_short.data()})[0];
  // Short edges form lines, so they are fewer than the nodes. In a plane, all edges seem to have twins.
  if (found <= slivers || found > ends.back.rows()) return {};
  const Buffer<std::uint8_t> before = is_short.clone();
  launch(context, a.rows(), FlagEdgesBetweenLayers<W>{twins, before.data(), is_short.data()});
  if (!has_soft_groups(context, a, ends.forward, clusters_across_layers(context, twins, is_short))) return {};

  const Csr<W> potentials = multiply(context, ends.back, multiply(context, a, ends.forward));
  launch(context, a.rows(),
         FlagEdgesByPotentials<W>{a.ref(), ends.forward.ref(), potentials.ref(), is_short.data()});
  return is_short;
}

/// As `lowest_order_layers`, with blocks for the stacked edges that have no node. Each such stack would cost
/// about ten steps.
template <class W>
ThinLayers layers_up_to_walls(Context& context, const Csr<W>& a, const Pattern& ends, Partition clusters) {
  Partition keys = keys_of_edges(context, ends, clusters);
  Buffer<Index> parents = sequence(context, a.rows());
  launch(context, a.rows(), UniteEdgesWithoutNodes<W>{a.ref(), ends.ref(), {parents.data()}});
  launch(context, a.rows(),
         KeyByStack{ends.ref(), {parents.data()}, keys.count - a.rows(), keys.labels.data()});
  return {std::move(clusters), parts_of_at_most(context, keys.labels, keys.count, largest_block)};
}

Transfer only_rows(Context& context, const Transfer& gradient, const Subset& rows) {
  Buffer<Index> own_or_none = rows.places.clone();
  launch(context, own_or_none.count(), Relabel{own_or_none.data(), rows.members.data()});
  Csr<double> forward = extract(context, gradient.forward,
                                {own_or_none.count(), own_or_none.data(), gradient.back.rows(), nullptr});
  Csr<double> back = transpose(context, forward);
  return {std::move(forward), std::move(back)};
}

}  // namespace

ThinLayers lowest_order_layers(Context& context, const Pattern& ends, Partition clusters) {
  const Partition keys = keys_of_edges(context, ends, clusters);
  return {std::move(clusters), parts_of_at_most(context, keys.labels, keys.count, largest_block)};
}

Partition high_order_blocks(Context& context, const Pattern& a, const Pattern& ends,
                            const Partition& clusters) {
  // A second-order hexahedron puts ten rows in a block for each layer.
  constexpr Index largest = 4 * largest_block;
  const PatternPtr vertices_around = product_pattern(context, a, ends);
  Buffer<std::uint32_t> hashes(context, a.rows);
  launch(context, a.rows,
         HashCornerClusters{a.ref(), vertices_around->ref(), clusters.labels.data(), hashes.data()});
  Buffer<Index> parents = sequence(context, a.rows);
  launch(context, a.rows, UniteSameHashes{a.ref(), hashes.data(), {parents.data()}});
  const Partition stacks = sets_of(context, parents);
  return parts_of_at_most(context, stacks.labels, stacks.count, largest);
}

template <class W>
std::optional<ThinLayers> find_thin_layers(Context& context, const Csr<W>& a, const Transfer& gradient,
                                           const Buffer<double>& lengths) {
  const bool has_lengths = !lengths.empty();
  const Buffer<std::uint8_t> is_short =
      has_lengths ? short_by_length(context, gradient, lengths) : Buffer<std::uint8_t>();
  if (has_lengths && is_short.empty()) return std::nullopt;
  const std::optional<Subset> rows = find_whitney_rows(context, gradient);
  if (!rows) return std::nullopt;
  const bool is_lowest_order = !has_higher_rows(context, a, *rows);
  const Pattern& all = *gradient.forward.pattern;
  if (has_lengths && is_lowest_order) {
    const Selection short_edges{all.rows, nullptr, all.columns, nullptr, is_short.data()};
    return layers_up_to_walls(context, a, all,
                              connected_columns(context, *extraction(context, all, short_edges).pattern));
  }

  std::optional<Transfer> part;
  const Transfer& ends =
      rows->members.count() == a.rows() ? gradient : part.emplace(only_rows(context, gradient, *rows));
  const Buffer<std::uint8_t> short_ends =
      has_lengths ? lines_by_length(context, ends, lengths) : short_by_twins(context, a, ends);
  if (short_ends.empty()) return std::nullopt;
  Partition clusters =
      clusters_across_layers(context, Twins<W>{a.ref(), ends.forward.ref(), ends.back.ref()}, short_ends);
  if (is_lowest_order) return layers_up_to_walls(context, a, *ends.forward.pattern, std::move(clusters));
  Partition blocks = high_order_blocks(context, *a.pattern, *ends.forward.pattern, clusters);
  return ThinLayers{std::move(clusters), std::move(blocks)};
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

std::optional<Partition> component_blocks(Context& context, const EdgeSpace& space) {
  if (!space.thin_layers) return std::nullopt;
  const auto with_ones = [&](const Csr<double>& matrix) {
    return Csr<double>{matrix.pattern, filled(context, matrix.entries(), 1.0)};
  };
  const Partition& clusters = space.thin_layers->node_clusters;
  std::size_t count = 0;
  for (const Transfer& component : space.components) count += component.back.rows();
  Buffer<Index> keys(context, count);
  Index* next = keys.data();
  for (int axis = 0; axis < space.axes; ++axis) {
    const Csr<double> shared_rows =
        multiply(context, with_ones(space.components[axis].back), with_ones(space.gradient.forward));
    const Index nodes = shared_rows.rows();
    launch(context, nodes, ColumnOfLargest{shared_rows.ref(), space.gradient.back.pattern->ref(), next});
    launch(context, nodes, Relabel{next, clusters.labels.data()});
    launch(context, nodes, ShiftIndices{next, next, axis * clusters.count});
    next += nodes;
  }
  return parts_of_at_most(context, keys, space.axes * clusters.count, largest_block);
}

}  // namespace vpgcr

#include "preconditioners/maxwell/recovery/recovery.hpp"

#include <fmt/format.h>

#include "preconditioners/maxwell/recovery/layout.hpp"
#include "preconditioners/maxwell/recovery/recovery_kernels.hpp"
#include "preconditioners/maxwell/recovery/stars.hpp"
#include "preconditioners/maxwell/thin_layers.hpp"

namespace vpgcr {
namespace {

/// The parts of A that may hold the curl term, the likelier first. Most of a diagonal is usually the curl's.
template <class W>
std::vector<ComplexPart> parts_to_try(Context& context, const Csr<W>& a) {
  if constexpr (is_complex<W>) {
    const Index samples = std::min(a.rows(), 1024);
    const auto [real, imaginary] =
        measure(context, samples, SampleDiagonalParts<W>{a.ref(), a.rows() / samples});
    if (real < 0.1 * imaginary) return {ComplexPart::imaginary, ComplexPart::real};
    if (real < imaginary) return {ComplexPart::real, ComplexPart::imaginary};
  }
  return {ComplexPart::real};
}

void relax_open_ends(Context& context, const CurlPart& a, Buffer<EdgeVector>& edges) {
  constexpr int sweeps = 10;
  Buffer<EdgeVector> relaxed(context, edges.size());
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    launch(context, edges.count(), RelaxOpenEnds{a.ref(), edges.data(), relaxed.data()});
    edges.swap(relaxed);
  }
}

/// `graph` has the first nodes of the space's gradient, or all of them.
void interpolate(Context& context, const CurlPart& a, const StarGraph& graph, EdgeSpace& space) {
  const FieldWeights fields =
      lay_out(context, a, graph, space.thin_layers ? &space.thin_layers->node_clusters : nullptr);
  space.axes = fields.axes;
  if (fields.axes == 0) return;
  const Csr<double>& stars = graph.gradient().forward;
  // The smoother copes with a few rows that the fields leave out.
  constexpr Index rows_for_one_left_out = 2000;
  if (graph.irregular_rows() <= a.rows() / rows_for_one_left_out) {
    space.edge_vectors = Buffer<EdgeVector>(context, a.rows());
    launch(context, a.rows(),
           CollectEdgeVectors{stars.ref(), fields.weights.data(), space.edge_vectors.data()});
    if (space.thin_layers) relax_open_ends(context, a, space.edge_vectors);
    return;
  }
  for (int axis = 0; axis < fields.axes; ++axis) {
    Csr<double> values{stars.pattern, Buffer<double>(context, stars.entries())};
    launch(context, stars.entries(), PickWeights{fields.weights.data(), axis, values.values.data()});
    Csr<double> back = transpose(context, values);
    space.components.push_back({std::move(values), std::move(back)});
  }
}

bool seems_complete(Context& context, const CurlPart& a, const Csr<double>& stars,
                    const Csr<double>& edges_of_wall) {
  const auto edges_of_one_node = static_cast<Index>(1.5 * stars.entries() / stars.columns());
  return measure(context, stars.rows(), CountUnbalancedRows{stars.ref()})[0] == 0 &&
         measure(context, edges_of_wall.rows(), CountHiddenNodes{a.ref(), edges_of_wall.ref(), edges_of_one_node})[0] == 0;
}

/// The far ends of a group of edges make up a cluster.
void cluster_wall_nodes(Context& context, const Pattern& edges_of_wall, ThinLayers& layers) {
  Partition& clusters = layers.node_clusters;
  Buffer<Index> labels(context, clusters.labels.size() + edges_of_wall.rows);
  context.copy(labels.data(), clusters.labels.data(), clusters.labels.bytes());
  launch(context, edges_of_wall.rows,
         LabelWallNodes{edges_of_wall.ref(), layers.edge_groups.labels.data(), clusters.count,
                        labels.data() + clusters.labels.size()});
  clusters = {std::move(labels), clusters.count + layers.edge_groups.count};
}

template <class W>
EdgeSpace space_of_stars(Context& context, const Csr<W>& a, const CurlPart& curl, const Stars& found) {
  const auto phase = context.phase("recovery of the interpolation");
  const Buffer<Index> order = order_by_first_column(context, *found.rows.pattern);
  Transfer stars{{}, extract(context, found.rows, {order.count(), order.data(), a.rows(), nullptr})};
  stars.forward = transpose(context, stars.back);
  const StarGraph graph = StarGraph::balancing(
      context, curl, stars,
      found.blurs.empty() ? Buffer<double>() : gathered(context, found.blurs.data(), order));
  const Csr<double> walls = wall_gradients(context, found.wall_nodes, stars.forward);
  const Csr<double> edges_of_wall = transpose(context, walls);
  EdgeSpace space{.gradient = {join_rows(context, stars.forward, walls, order.count()),
                               stack(context, stars.back, edges_of_wall, 0)},
                  .is_exact = seems_complete(context, curl, stars.forward, edges_of_wall),
                  .nodes_without_fields = walls.columns()};
  space.thin_layers = find_thin_layers(context, a, stars, {});
  interpolate(context, curl, graph, space);
  if (space.thin_layers) cluster_wall_nodes(context, *edges_of_wall.pattern, *space.thin_layers);
  return space;
}

}  // namespace

template <class W>
std::optional<EdgeSpace> recover_edge_space(Context& context, const Csr<W>& a, Notes& notes) {
  for (const ComplexPart part : parts_to_try(context, a)) {
    const CurlPart curl(context, a, part);
    const std::optional<Stars> stars = find_stars(context, curl);
    if (!stars) continue;
    EdgeSpace space = space_of_stars(context, a, curl, *stars);
    notes.push_back(
        info("recovered_gradient",
             fmt::format("A is a matrix of edge elements. The gradients of {} nodes were found in it, "
                         "and the nodes were laid out in {} dimensions.",
                         stars->rows.rows(), space.axes)));
    return space;
  }
  return std::nullopt;
}

template <class W>
void recover_interpolation(Context& context, const Csr<W>& a, EdgeSpace& space, Notes& notes) {
  const auto phase = context.phase("recovery of the interpolation");
  const CurlPart curl(context, a, parts_to_try(context, a).front());
  interpolate(context, curl, StarGraph::of_given(context, curl, space.gradient), space);
  if (space.axes == 0) return;
  notes.push_back(
      info("recovered_interpolation",
           fmt::format("The nodes of the gradient were laid out in {} dimensions, from A.", space.axes)));
}

#define VPGCR_INSTANTIATE(W)                                                             \
  template std::optional<EdgeSpace> recover_edge_space(Context&, const Csr<W>&, Notes&); \
  template void recover_interpolation(Context&, const Csr<W>&, EdgeSpace&, Notes&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

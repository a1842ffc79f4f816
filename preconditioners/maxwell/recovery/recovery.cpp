#include "preconditioners/maxwell/recovery/recovery.hpp"

#include <fmt/format.h>

#include "preconditioners/maxwell/recovery/layout.hpp"
#include "preconditioners/maxwell/recovery/orders.hpp"
#include "preconditioners/maxwell/recovery/recovery_kernels.hpp"
#include "preconditioners/maxwell/recovery/shortening.hpp"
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

bool has_doubtful_walls(Context& context, const CurlPart& a, const Transfer& stars,
                        const Csr<double>& walls) {
  const auto edges_of_one_node = static_cast<Index>(1.5 * stars.back.entries() / stars.back.rows());
  const CountDoubtfulWalls count{a.ref(), walls.ref(), stars.back.ref(), stars.forward.pattern->ref(),
                                 edges_of_one_node};
  return measure(context, walls.rows(), count)[0] > 0;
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
std::optional<EdgeSpace> space_of(Context& context, const Csr<W>& a, const CurlPart& curl,
                                  const Gradients& found) {
  const auto phase = context.phase("recovery of the interpolation");
  const Buffer<Index> order = order_by_first_column(context, *found.stars.rows.pattern);
  Transfer stars{{}, extract(context, found.stars.rows, {order.count(), order.data(), a.rows(), nullptr})};
  stars.forward = transpose(context, stars.back);
  StarGraph graph = StarGraph::balancing(context, curl, stars, found.stars.have_fractions);
  if (graph.has_hanging_nodes()) {
    stars.back = straighten_stars(context, stars.back);
    stars.forward = transpose(context, stars.back);
    graph = StarGraph::balancing(context, curl, stars, true);
  }

  // A nodal basis of higher order has small null vectors too, but they make up no mesh.
  constexpr double most_unbalanced = 0.15;
  const double unbalanced = measure(context, a.rows(), CountUnbalancedRows{stars.forward.ref()})[0];
  if (unbalanced > most_unbalanced * a.rows()) return std::nullopt;

  // The nodes that carry no field.
  Csr<double> others = transpose(context, wall_gradients(context, found.stars.wall_nodes, stars.forward));
  const bool is_exact =
      unbalanced == 0 && !found.stars.may_lack_some && !has_doubtful_walls(context, curl, stars, others);
  if (found.other_nodes) others = stack(context, others, found.other_nodes, 0);
  EdgeSpace space{.gradient = {join_rows(context, stars.forward, transpose(context, others), order.count()),
                               stack(context, stars.back, others, 0)},
                  .thin_layers = find_thin_layers(context, a, stars, {}),
                  .is_exact = is_exact,
                  .nodes_without_fields = others.rows()};
  interpolate(context, curl, graph, space);
  if (space.thin_layers) cluster_wall_nodes(context, *others.pattern, *space.thin_layers);
  return space;
}

Elements describe(EdgeSpace space, const Gradients& found) {
  std::vector<std::string> names{"gradient"};
  if (space.axes > 0) names.emplace_back("interpolation");
  if (found.is_of_higher_order) names.emplace_back("lowest_order");
  const std::string text = fmt::format(
      "A is a matrix of edge elements{}. The gradients of {} nodes were found in it{}.",
      found.is_of_higher_order ? " of higher order" : "", found.stars.rows.rows(),
      space.axes > 0 ? fmt::format(", and the nodes were laid out in {} dimensions", space.axes) : "");
  return {std::move(space), {info("recovered_gradient", text)}, std::move(names)};
}

}  // namespace

template <class W>
Elements recover_elements(Context& context, const Csr<W>& a) {
  for (const ComplexPart part : parts_to_try(context, a)) {
    const CurlPart curl(context, a, part);
    const std::optional<Gradients> found = find_gradients(context, curl);
    if (!found) continue;
    if (std::optional<EdgeSpace> space = space_of(context, a, curl, *found))
      return describe(std::move(*space), *found);
  }
  return {};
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

#define VPGCR_INSTANTIATE(W)                                   \
  template Elements recover_elements(Context&, const Csr<W>&); \
  template void recover_interpolation(Context&, const Csr<W>&, EdgeSpace&, Notes&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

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

/// Columns for the potentials of the walls. The largest wall is the ground, and needs none. A star that was
/// missed passes for a small wall, and gets its column back here.
Csr<double> wall_columns(Context& context, const Pattern& a, const Csr<double>& stars) {
  // Walls are cut into pieces, since a long column is slow to multiply.
  const Index longest_column = TUNE(8, 64);
  Buffer<Index> flags(context, a.rows + 1);
  launch(context, a.rows, FlagEdgesToWalls{stars.pattern->ref(), flags.data()});
  const Subset edges = flagged_subset(context, std::move(flags));
  if (edges.members.empty()) return {};
  Buffer<Index> parents = sequence(context, edges.members.count());
  launch(context, parents.count(),
         UniteWallEdges{a.ref(), edges.members.data(), edges.places.data(), {parents.data()}});
  const Partition walls = sets_of(context, parents);
  if (getenv("RC"))
    fmt::print(stderr, "stars {} walls {} of {} edges\n", stars.columns(), walls.count,
               edges.members.count());
  if (walls.count == 1 || longest_column == 0) return {};

  const Groups groups = group_by(context, walls.labels, walls.count);
  const double largest = measure(context, walls.count, LargestGroup{groups.offsets.data()})[0];
  const auto ground = static_cast<Index>(std::fmod(largest, LargestGroup::unit));
  flags = Buffer<Index>(context, a.rows + 1);
  launch(context, a.rows, FlagOtherWalls{edges.places.data(), walls.labels.data(), ground, flags.data()});
  Subset others = flagged_subset(context, std::move(flags));
  const Buffer<Index> keys =
      gathered(context, walls.labels.data(), gathered(context, edges.places.data(), others.members));
  const Partition pieces = parts_of_at_most(context, keys, walls.count, longest_column);
  launch(context, a.rows, Relabel{others.places.data(), pieces.labels.data()});
  Csr<double> columns = indicator(context, {std::move(others.places), pieces.count});
  launch(context, a.rows, CloseRows{stars.ref(), columns.pattern->ref(), columns.values.data()});
  return columns;
}

/// `graph` has the first nodes of the space's gradient, or all of them.
void interpolate(Context& context, const CurlPart& a, const StarGraph& graph, EdgeSpace& space) {
  const FieldWeights fields =
      lay_out(context, a, graph, space.thin_layers ? &space.thin_layers->node_clusters : nullptr);
  space.axes = fields.axes;
  if (fields.axes == 0) return;
  const Csr<double>& stars = graph.gradient().forward;
  // The smoother copes with a few rows that the fields leave out.
  if (graph.irregular_rows() <= a.rows() / 2000) {
    space.edge_vectors = Buffer<EdgeVector>(context, a.rows());
    launch(context, a.rows(),
           CollectEdgeVectors{space.gradient.forward.pattern->ref(), stars.ref(), fields.weights.data(),
                              space.edge_vectors.data()});
    return;
  }
  for (int axis = 0; axis < fields.axes; ++axis) {
    Csr<double> values{stars.pattern, Buffer<double>(context, stars.entries())};
    launch(context, stars.entries(), PickWeights{fields.weights.data(), axis, values.values.data()});
    Csr<double> forward = extract(context, values, {a.rows(), nullptr, space.gradient.back.rows(), nullptr});
    Csr<double> back = transpose(context, forward);
    space.components.push_back({std::move(forward), std::move(back)});
  }
}

template <class W>
EdgeSpace space_of_stars(Context& context, const Csr<W>& a, const CurlPart& curl, const Csr<double>& found) {
  const auto phase = context.phase("recovery of the interpolation");
  const Buffer<Index> order = order_by_first_column(context, *found.pattern);
  Transfer stars{{}, extract(context, found, {found.rows(), order.data(), found.columns(), nullptr})};
  stars.forward = transpose(context, stars.back);
  const StarGraph graph = StarGraph::balancing(context, curl, stars);
  EdgeSpace space;
  if (const Csr<double> walls = wall_columns(context, *a.pattern, stars.forward)) {
    space.gradient.forward = join_rows(context, stars.forward, walls, stars.forward.columns());
    space.gradient.back = transpose(context, space.gradient.forward);
  } else {
    space.gradient = {stars.forward.clone(), stars.back.clone()};
  }
  if (getenv("DUMP")) {
    FILE* f = fopen(getenv("DUMP"), "w");
    auto o = stars.back.pattern->offsets.to_host();
    auto i = stars.back.pattern->indices.to_host();
    auto v = stars.back.values.to_host();
    for (size_t r = 0; r + 1 < o.size(); ++r)
      for (int e = o[r]; e < o[r + 1]; ++e) fprintf(f, "%d %d %.17g\n", i[e], (int)r, v[e]);
    fclose(f);
  }  // DEBUG
  space.thin_layers = find_thin_layers(context, a, space.gradient, {});
  interpolate(context, curl, graph, space);
  return space;
}

}  // namespace

template <class W>
std::optional<EdgeSpace> recover_edge_space(Context& context, const Csr<W>& a, Notes& notes) {
  for (const ComplexPart part : parts_to_try(context, a)) {
    const CurlPart curl(context, a, part);
    const Csr<double> stars = find_stars(context, curl);
    if (!stars) continue;
    EdgeSpace space = space_of_stars(context, a, curl, stars);
    notes.push_back(
        info("recovered_gradient",
             fmt::format("A is a matrix of edge elements. The gradients of {} nodes were found in it, "
                         "and the nodes were laid out in {} dimensions.",
                         stars.rows(), space.axes)));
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

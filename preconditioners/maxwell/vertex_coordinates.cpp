#include "preconditioners/maxwell/vertex_coordinates.hpp"

#include <fmt/format.h>

#include "preconditioners/maxwell/fit.hpp"
#include "preconditioners/maxwell/lower_order.hpp"
#include "preconditioners/maxwell/lower_order_kernels.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

Csr<double> linear_fields(Context& context, const LowerOrder& lower, const Buffer<double>& coordinates,
                          int dimension) {
  const Index nodes = coordinates.count() / dimension;
  const Buffer<Index>& vertices = lower.vertices.members;
  Buffer<double> at_vertices(context, vertices.size() * dimension);
  for (std::size_t axis = 0; axis < static_cast<std::size_t>(dimension); ++axis) {
    launch(context, vertices.count(),
           Gather<double>{at_vertices.data() + axis * vertices.size(), coordinates.data() + axis * nodes,
                          vertices.data()});
  }
  const EdgeMesh mesh{lower.gradient.forward.ref(), at_vertices.data(), dimension};
  checked_edge_lengths(context, mesh);
  const auto pattern = start_pattern(context, lower.rows(), dimension * vertices.count());
  pattern->indices = Buffer<Index>(context, std::size_t{1} * dimension * lower.gradient.forward.entries());
  Csr<double> lowest{pattern, Buffer<double>(context, pattern->entries())};
  launch(
      context, lower.rows() + 1,
      InterpolateLinearFields{mesh, pattern->offsets.data(), pattern->indices.data(), lowest.values.data()});
  return drop_zeros(context, multiply(context, lower.prolongation.forward, lowest));
}

}  // namespace

template <class W>
void use_vertex_coordinates(Context& context, const Csr<W>& a, Index located_nodes, EdgeInput& input) {
  if (input.coordinates.empty()) return;
  const Csr<double>& forward = input.transfers.at("gradient");
  const Index nodes = forward.columns();
  const bool has_short_rows = longest_row(context, *forward.pattern) <= 2;
  if (has_short_rows && located_nodes == nodes) return;

  const int dimension = input.coordinates.count() / located_nodes;
  const Transfer gradient{forward.clone(), transpose(context, forward)};
  const auto given = input.transfers.find("prolongation");
  const std::optional<LowerOrder> lower =
      find_lower_order(context, a, given == input.transfers.end() ? nullptr : &given->second, &gradient);
  const bool has_vertices = lower && !lower->vertices.members.empty();
  if (located_nodes < nodes &&
      (!has_vertices || lower->vertices.members.read(lower->vertices.members.size() - 1) >= located_nodes)) {
    throw Error(
        ErrorCode::invalid_input,
        fmt::format("the coordinates are {0} x {1}, but the gradient has {2} columns, so they must be "
                    "{2} x 2 or {2} x 3. At a higher order those of the vertices will do, if these are "
                    "the first columns, and the basis is hierarchical or the prolongation is given",
                    located_nodes, dimension, nodes));
  }
  if (!has_vertices) return;
  if (!has_short_rows) {
    input.transfers["interpolation"] = linear_fields(context, *lower, input.coordinates, dimension);
    input.dimension = dimension;
    input.coordinates = {};
    return;
  }
  auto padded = Buffer<double>::zeros(context, std::size_t{1} * nodes * dimension);
  for (std::size_t axis = 0; axis < static_cast<std::size_t>(dimension); ++axis) {
    context.copy(padded.data() + axis * nodes, input.coordinates.data() + axis * located_nodes,
                 located_nodes * sizeof(double));
  }
  input.coordinates = std::move(padded);
}

#define VPGCR_INSTANTIATE(W) template void use_vertex_coordinates(Context&, const Csr<W>&, Index, EdgeInput&);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

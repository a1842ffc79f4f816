#pragma once

#include "matrices/analysis.hpp"
#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// Makes use of the coordinates of a gradient of higher order, of which only the vertices' matter. They may
/// be those of the first `located_nodes` columns alone. Where the gradient is not that of lowest-order edges
/// and single functions, they are replaced by the interpolation of linear vector fields.
template <class W>
void use_vertex_coordinates(Context& context, const Csr<W>& a, Index located_nodes, EdgeInput& input);

}  // namespace vpgcr

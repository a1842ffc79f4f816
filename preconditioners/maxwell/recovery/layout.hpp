#pragma once

#include "preconditioners/maxwell/recovery/star_graph.hpp"
#include "preconditioners/maxwell/recovery/vector3.hpp"

namespace vpgcr {

/// An interpolation from nodal vector fields to the edges.
struct FieldWeights {
  int axes = 0;               ///< 0 if the stars make up no mesh.
  Buffer<Vector3> weights{};  ///< For each entry of the gradient.
};

/// Lays the nodes out in space, as the mesh was up to a smooth map. The cycle needs no more than that.
/// `clusters` labels the nodes that thin layers join, and may be null.
FieldWeights lay_out(Context& context, const CurlPart& a, const StarGraph& graph, const Partition* clusters);

}  // namespace vpgcr

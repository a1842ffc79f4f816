#pragma once

// In iron a field costs next to nothing, so it may jump at the iron's surface. Continuous nodal fields cannot
// follow that, and the steps on a plate or a ring would grow with the mesh. So each node of such a surface
// gets a twin, which serves the edges within the iron. Thin layers get none: their diagonals differ as much,
// and the smoother's blocks are made of the nodes as they are.

#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

struct TwinnedNodes {
  EdgeSpace space;          ///< For the vector fields alone: its gradient has a pattern, and no values.
  PatternPtr node_pattern;  ///< Of the nodes that A couples.
};

/// For a space with edge vectors. `roots` are those of A's diagonal. Empty if A has no such jump.
std::optional<TwinnedNodes> twin_nodes_at_jumps(Context& context, const Pattern& a, const double* roots,
                                                const EdgeSpace& space);

/// The same for the caller's interpolation, at the lowest order.
std::vector<Transfer> twin_components_at_jumps(Context& context, const double* roots, const EdgeSpace& space);

}  // namespace vpgcr

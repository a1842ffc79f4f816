#pragma once

// In iron a field costs next to nothing, so it may jump at the iron's surface. Continuous nodal fields cannot
// follow that, and the steps on a plate or a ring would grow with the mesh. So each node of such a surface
// gets a twin, which serves the edges within the iron.

#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

struct TwinnedNodes {
  EdgeSpace space;          ///< For the vector fields alone: its gradient has a pattern, and no values.
  PatternPtr node_pattern;  ///< Of the nodes that A couples.
};

/// For a space with edge vectors. `roots` are those of A's diagonal. Empty if A has no such jump.
std::optional<TwinnedNodes> twin_nodes_at_jumps(Context& context, const Pattern& a, const double* roots,
                                                const EdgeSpace& space);

}  // namespace vpgcr

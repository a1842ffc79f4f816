#pragma once

#include "preconditioners/maxwell/recovery/walls.hpp"

namespace vpgcr {

/// Whether A has a vector of next to no energy that reaches the edges without stars, as the gradient of a
/// missing node would. Stars cannot give such a vector, nor can the nodes of the walls.
bool has_soft_vector_beyond_stars(Context& context, const CurlRef& a, const Buffer<EdgeEnds>& ends,
                                  const Walls& walls);

/// Whether two nodes are known only by the sum of their stars, which the test above cannot see.
bool has_chord(Context& context, const CurlRef& a, const Buffer<EdgeEnds>& ends);

}  // namespace vpgcr

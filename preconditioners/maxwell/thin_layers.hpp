#pragma once

#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// Blocks of the smoothers are cut at this size, which bounds the cost of inverting them.
inline constexpr Index largest_block = 48;

/// Empty unless the mesh has flat elements, on which point smoothers fail. Without `lengths`, they are
/// found from the values of A. The gradient must be of the lowest order, or of a hierarchical basis.
template <class W>
std::optional<ThinLayers> find_thin_layers(Context& context, const Csr<W>& a, const Transfer& gradient,
                                           const Buffer<double>& lengths);

ThinLayers lowest_order_layers(Context& context, const Pattern& ends, Partition clusters);

/// Stacks the edges, faces and cells whose corners lie in the same clusters. `ends` is the pattern of the
/// vertices' gradients.
Partition high_order_blocks(Context& context, const Pattern& a, const Pattern& ends,
                            const Partition& clusters);

/// The clusters as smoother blocks, for `copies` copies of some nodes, or of all. Empty without thin layers.
std::optional<Partition> cluster_blocks(Context& context, const EdgeSpace& space, const Buffer<Index>* nodes,
                                        int copies);

/// The same for the components of the caller's interpolation, whose nodes are numbered apart. Each joins the
/// cluster of the gradient's node with which it shares the most rows.
std::optional<Partition> component_blocks(Context& context, const EdgeSpace& space);

}  // namespace vpgcr

#pragma once

#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// Blocks of the smoothers are cut at this size, which bounds the cost of inverting them.
inline constexpr Index largest_block = 48;

/// Empty unless the mesh has flat elements, on which point smoothers fail.
template <class W>
std::optional<ThinLayers> find_thin_layers(Context& context, const Csr<W>& a, const Transfer& gradient,
                                           const Buffer<double>& lengths);

/// The clusters as smoother blocks, for `copies` copies of some nodes, or of all. Empty without thin layers.
std::optional<Partition> cluster_blocks(Context& context, const EdgeSpace& space, const Buffer<Index>* nodes,
                                        int copies);

}  // namespace vpgcr

#pragma once

#include <optional>

#include "matrices/graph.hpp"

namespace vpgcr {

/// Blocks for a smoother: the unknowns of one edge, face or cell, which have the same neighbours. Empty if
/// nearly all rows stand alone.
std::optional<Partition> rows_of_one_pattern(Context& context, const Pattern& a);

/// The diagonal blocks of A, with its diagonal multiplied by `factor`. `kept` holds their pattern.
template <class W>
Csr<W> shifted_blocks(Context& context, const Csr<W>& a, const Partition& blocks, W factor,
                      std::optional<Rearrangement>& kept);

}  // namespace vpgcr

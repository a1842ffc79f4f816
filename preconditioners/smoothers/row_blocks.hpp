#pragma once

#include <optional>

#include "matrices/graph.hpp"

namespace vpgcr {

/// Blocks for a smoother: the unknowns of one edge, face or cell, which have the same neighbours. Empty if
/// nearly all rows stand alone.
std::optional<Partition> rows_of_one_pattern(Context& context, const Pattern& a);

}  // namespace vpgcr

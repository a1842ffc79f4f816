#pragma once

#include "matrices/recipe.hpp"

namespace vpgcr {

/// For elements of order 2 and above: smooths on A, and corrects in the lowest order. That is solved by
/// `lowest_order_factors`, or else by a cycle of AMS on edges and of AMG on nodes. A gradient is split off.
/// The system must have a lower order, as `find_lower_order` tells.
Recipe p_multigrid(const std::optional<Recipe>& lowest_order_factors);

}  // namespace vpgcr

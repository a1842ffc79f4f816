#pragma once

#include "preconditioners/direct/host_graph.hpp"

namespace vpgcr {

/// An order of elimination that keeps the factors sparse.
struct Ordering {
  std::vector<Index> rows;
  /// Of a nested dissection, else empty: the sizes of the tree's blocks, as they follow each other in `rows`.
  /// That is the lowest level from left to right, then each level above. A block is empty only if all below
  /// it are.
  std::vector<Index> tree{};
  FactorSize size{};
};

/// `nodes_of_row` is null, or the pattern of the gradient, whose nodes make a far smaller graph to order.
Ordering find_ordering(Context& context, const Pattern& a, const Pattern* nodes_of_row);

}  // namespace vpgcr

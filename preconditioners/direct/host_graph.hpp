#pragma once

#include <span>
#include <vector>

#include "matrices/csr.hpp"

namespace vpgcr {

/// An undirected graph without loops, in the host's memory.
struct HostGraph {
  std::vector<Index> offsets{0};
  std::vector<Index> neighbours{};

  /// Of `pattern` and its transpose together.
  static HostGraph of(Context& context, const Pattern& pattern);

  [[nodiscard]] Index vertices() const { return static_cast<Index>(offsets.size()) - 1; }
  [[nodiscard]] std::span<const Index> around(Index vertex) const {
    return {neighbours.data() + offsets[vertex], neighbours.data() + offsets[vertex + 1]};
  }
};

/// The vertices by approximate minimum degree.
std::vector<Index> minimum_degree_order(const HostGraph& graph);

/// The place of each vertex in `order`.
std::vector<Index> ranks_in(const std::vector<Index>& order);

/// Of one triangular factor.
struct FactorSize {
  double entries = 0;
  double operations = 0;  ///< Of LDL', counting a multiplication and an addition as two.
};

/// The vertex of rank k stands for `sizes[k]` rows. It takes about one pass over the graph.
FactorSize count_fill(const HostGraph& graph, const std::vector<Index>& order,
                      const std::vector<Index>& sizes);

}  // namespace vpgcr

#pragma once

#include "preconditioners/direct/host_graph.hpp"

namespace vpgcr {

/// The top levels of a nested dissection form a complete binary tree. Its root is block 1, and block k
/// separates blocks 2 k and 2 k + 1.
inline constexpr int tree_levels = 10;
inline constexpr Index tree_blocks = 1 << tree_levels;

struct Dissection {
  std::vector<Index> order;
  std::vector<Index> blocks;  ///< Of each vertex. All that is no separator lies on the lowest level.
};

/// A piece of up to so many vertices is ordered by minimum degree.
struct LeafSizes {
  Index in_tree = 100;
  Index below_tree = 100;
};

/// False in a build without METIS.
bool can_dissect();

/// Only on one thread is the result the same on every run, since METIS draws from the C library's generator.
Dissection dissect(const HostGraph& graph, LeafSizes leaves, int threads, StopSignal& stop);

}  // namespace vpgcr

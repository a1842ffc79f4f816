#pragma once

// An island is a fine region so thin that all edges out of it end at hanging nodes. No front reaches it, so
// its nodes take their values from the rows that tie them to the parents.

#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"

namespace vpgcr {

/// A part with two nodes in one row holds parents. A part that only ever has one there is an island.
struct FindIslands {
  static constexpr Index mainland = 0;
  static constexpr Index island = 1;
  PatternRef gradient;
  Forest forest;
  Index* kinds;  ///< Of each part. Higher at the start.
  VPGCR_HD void operator()(Index row) const {
    for (Index e = gradient.begin(row); e < gradient.end(row) && gradient.length(row) > 2; ++e) {
      const Index part = forest.root_of(gradient.indices[e]);
      bool is_twice = false;
      for (Index f = gradient.begin(row); f < e; ++f) is_twice |= forest.root_of(gradient.indices[f]) == part;
      atomic_lower(kinds + part, is_twice ? mainland : island);
    }
  }
};

struct LeaveOutIslands {
  Forest forest;
  const Index* kinds;
  Index* fronts;
  VPGCR_HD void operator()(Index node) const {
    if (kinds[forest.root_of(node)] == FindIslands::island) fronts[node] = -1;
  }
};

/// A Jacobi step towards G v = 0 at the nodes of islands, by the rows whose other nodes have their values.
struct ExtendToIslands {
  CurlRef a;
  CsrRef<double> gradient;
  StarGraphRef graph;
  int width;
  const double* old;  ///< `width` values for each node.
  double* values;
  Index sweep;
  Index* first_sweeps;  ///< That gave each node a value, or `unreached`.

  VPGCR_HD bool is_on_island(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      if (graph.is_whole(graph.far[s])) return false;
    }
    return !graph.is_whole(node);
  }

  VPGCR_HD bool ties(Index row, Index node) const {
    for (Index e = gradient.begin(row); e < gradient.end(row); ++e) {
      const Index other = gradient.indices[e];
      if (other != node && is_on_island(other) && atomic_load(first_sweeps + other) >= sweep) return false;
    }
    return a.takes_part(row) && gradient.length(row) > 1;
  }

  VPGCR_HD void operator()(Index node) const {
    if (!is_on_island(node)) return;
    double sums[3] = {};
    int rows = 0;
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      const Index row = graph.spokes.indices[s];
      if (!ties(row, node)) continue;
      ++rows;
      for (Index e = gradient.begin(row); e < gradient.end(row); ++e) {
        const std::int64_t other = gradient.indices[e];
        for (int k = 0; k < width && other != node; ++k)
          sums[k] -= gradient.values[e] / graph.spokes.values[s] * old[width * other + k];
      }
    }
    if (rows == 0) return;
    atomic_lower(first_sweeps + node, sweep);
    for (int k = 0; k < width; ++k) values[std::int64_t{width} * node + k] = sums[k] / rows;
  }
};

/// Where parents have traded their shares, their stars may sum to zero without the child's. That star is
/// still needed. It gets a scale too small to upset the sum, and the sign that opposes its largest neighbour.
struct KeepFactorsOffZero {
  CsrRef<double> gradient;
  CsrRef<double> spokes;
  const double* old;
  double* factors;
  VPGCR_HD void operator()(Index node) const {
    double opposing = 0;
    for (Index s = spokes.begin(node); s < spokes.end(node); ++s) {
      for (Index e = gradient.begin(spokes.indices[s]); e < gradient.end(spokes.indices[s]); ++e) {
        const double factor = -gradient.values[e] * old[gradient.indices[e]] / spokes.values[s];
        if (fabs(factor) > fabs(opposing)) opposing = factor;
      }
    }
    constexpr double least_share = 1e-6;
    if (fabs(old[node]) <= least_share * fabs(opposing))
      factors[node] = opposing == 0 ? 1 : least_share * opposing;
  }
};

}  // namespace vpgcr

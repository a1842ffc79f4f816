#pragma once

// A spoke is an entry of G': an edge as one of its nodes sees it.

#include "backend/atomic.hpp"
#include "matrices/graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/star.hpp"

namespace vpgcr {

struct StarGraphRef {
  /// In place of a far node: the edge ends on a wall, a hanging node or an antiperiodic seam.
  static constexpr Index open_end = -1;
  /// The same: the entry is a hanging node's share, or its row takes no part.
  static constexpr Index no_spoke = -2;
  CsrRef<double> spokes;
  const Index* far;    ///< For each spoke.
  const Index* twins;  ///< The same edge as the far node sees it.
  /// For each node, its distance from the root of its part. -1 for one without a whole star, as in a wall.
  const Index* fronts;

  VPGCR_HD bool is_whole(Index node) const { return node >= 0 && fronts[node] >= 0; }
};

/// The tolerance is for values that a mass term has blurred.
VPGCR_HD bool joins_two_nodes(const CsrRef<double>& gradient, Index row) {
  const double* values = gradient.values + gradient.begin(row);
  return gradient.length(row) == 2 && fabs(values[0] + values[1]) < 0.2 * fabs(values[0]);
}

/// Returns the count of the rows that no single vector at both ends can serve.
struct PairSpokes {
  CurlRef a;
  CsrRef<double> gradient;
  PatternRef spokes;
  bool is_balanced;  ///< Otherwise the columns have any sign and scale.
  Index* far;
  Index* twins;

  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    const Index first = gradient.begin(row);
    const Index length = gradient.length(row);
    const double* values = gradient.values + first;
    if (a.takes_part(row) && (is_balanced ? joins_two_nodes(gradient, row) : length == 2)) {
      const Index* nodes = gradient.indices + first;
      const Index both[2] = {spokes.find(nodes[0], row), spokes.find(nodes[1], row)};
      for (int end = 0; end < 2; ++end) {
        far[both[end]] = nodes[1 - end];
        twins[both[end]] = both[1 - end];
      }
      return {};
    }
    double largest = 0;
    double size = 0;
    for (Index k = 0; k < length; ++k) {
      largest = larger(largest, fabs(values[k]));
      size += fabs(values[k]);
    }
    for (Index k = 0; k < length; ++k) {
      const bool is_spoke = a.takes_part(row) && fabs(values[k]) > 0.75 * larger(largest, size / 2);
      const Index spoke = spokes.find(gradient.indices[first + k], row);
      far[spoke] = is_spoke ? StarGraphRef::open_end : StarGraphRef::no_spoke;
      twins[spoke] = -1;
    }
    return {a.takes_part(row) && length > 1 ? 1.0 : 0.0};
  }
};

/// Flags the nodes on whose column A does not cancel: those in a wall, and those in a strong conductor.
struct FlagStiffNodes {
  static constexpr bool walks_rows = true;
  static constexpr double stiff = 0.2;
  CurlRef a;
  CsrRef<double> spokes;
  std::uint8_t* flags;
  VPGCR_HD void operator()(Index node) const {
    flags[node] = spokes.length(node) > largest_star || !(relative_energy(a, spokes, node) < stiff);
  }
};

inline constexpr Index unreached = 0x7FFFFFFF;

/// Unlike a node in a conductor, one in a wall has few edges to others that are stiff.
struct MarkWholeStars {
  StarGraphRef graph;
  const std::uint8_t* stiff;  ///< Null if no node is.
  Index* fronts;
  VPGCR_HD void operator()(Index node) const {
    int spokes = 0;
    int to_stiff_nodes = 0;
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node); ++s) {
      spokes += graph.far[s] != StarGraphRef::no_spoke;
      to_stiff_nodes += stiff && graph.far[s] >= 0 && stiff[graph.far[s]];
    }
    const bool fits = spokes > 1 && graph.spokes.length(node) <= largest_star;
    fronts[node] = fits && (!stiff || !stiff[node] || to_stiff_nodes >= 4) ? unreached : -1;
  }
};

struct UniteWholeStars {
  StarGraphRef graph;
  Forest forest;
  VPGCR_HD void operator()(Index node) const {
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && graph.is_whole(node); ++s) {
      if (graph.far[s] < node && graph.is_whole(graph.far[s])) forest.unite(node, graph.far[s]);
    }
  }
};

/// A mass term blurs values that are not whole. Sharp stars are visited first, so that no blur reaches them.
struct Blurs {
  static constexpr int grades = 4;
  const double* of_node;  ///< Null if all are sharp.
  VPGCR_HD int grade(Index node) const {
    return of_node ? (of_node[node] > 1e-14) + (of_node[node] > 1e-7) + (of_node[node] > 1e-3) : 0;
  }
};

/// A star is off by about its relative energy. Beside a wall, a hanging node may have lost a parent, and the
/// other would get a wrong factor from that row. So with hanging nodes, stars beside a wall come last.
struct MeasureBlurs {
  static constexpr bool walks_rows = true;
  CurlRef a;
  CsrRef<double> spokes;
  PatternRef gradient;
  bool has_hanging_nodes;
  double* blurs;
  double* ranks;
  VPGCR_HD void operator()(Index node) const {
    bool comes_last = false;
    for (Index s = spokes.begin(node); has_hanging_nodes && s < spokes.end(node); ++s)
      comes_last |= gradient.length(spokes.indices[s]) == 1;
    blurs[node] = relative_energy(a, spokes, node);
    ranks[node] = blurs[node] + comes_last;
  }
};

/// The whole stars beside a wall make up front 0.
struct StartAtWalls {
  StarGraphRef graph;
  Index* depths;
  VPGCR_HD void operator()(Index node) const {
    depths[node] = graph.fronts[node];
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && graph.is_whole(node); ++s) {
      if (graph.far[s] != StarGraphRef::no_spoke && !graph.is_whole(graph.far[s])) depths[node] = 0;
    }
  }
};

struct FindDeepest {
  Forest forest;
  const Index* depths;
  Index* minus_deepest;  ///< Of each part.
  VPGCR_HD void operator()(Index node) const {
    atomic_lower(minus_deepest + forest.root_of(node), -depths[node]);
  }
};

/// The root of each part is a sharp node. If all are sharp, it is one of those farthest from the walls:
/// fronts that start beside a wall bend the frames, and can fold the layout.
struct ElectRoots {
  Forest forest;
  Blurs blurs;
  const Index* depths;  ///< Null with blurs.
  const Index* minus_deepest;
  Index* lowest;
  Index* fronts;  ///< Null while the votes are cast.
  VPGCR_HD void operator()(Index node) const {
    const Index ticket =
        blurs.of_node ? (blurs.grade(node) << 29) + node : static_cast<Index>(shuffled(node));
    const Index part = forest.root_of(node);
    if (depths && -depths[node] != minus_deepest[part]) return;
    Index* of_part = lowest + part;
    if (!fronts) atomic_lower(of_part, ticket);
    if (fronts && fronts[node] >= 0 && *of_part == ticket) fronts[node] = 0;
  }
};

/// Threads that reach the same node store the same value. Returns the number of fronts so far.
struct AdvanceFront {
  StarGraphRef graph;
  Index oldest;  ///< Of the fronts that may still have neighbours to reach.
  Index front;
  Blurs blurs;
  int worst_grade;
  Index* fronts;
  VPGCR_HD Maxima<1> operator()(Index node) const {
    const Index own = atomic_load(fronts + node);
    if (own < 0 || own > front) return {0};
    for (Index s = graph.spokes.begin(node); own >= oldest && s < graph.spokes.end(node); ++s) {
      const Index far = graph.far[s];
      if (far >= 0 && atomic_load(fronts + far) == unreached && blurs.grade(far) <= worst_grade)
        atomic_store(fronts + far, front + 1);
    }
    return {own + 1.0};
  }
};

/// Gives each node of a front the factor that makes its column cancel that of its sharpest earlier neighbour.
struct BalanceFront {
  StarGraphRef graph;
  const Index* nodes;
  const double* blurs;
  bool has_hanging_nodes;
  double* factors;

  VPGCR_HD bool is_earlier(Index other, Index node) const {
    return graph.is_whole(other) && graph.fronts[other] < graph.fronts[node];
  }

  VPGCR_HD double factor_by(Index spoke) const {
    return -factors[graph.far[spoke]] * graph.spokes.values[graph.twins[spoke]] / graph.spokes.values[spoke];
  }

  VPGCR_HD void operator()(Index place) const {
    const Index node = nodes[place];
    Index best = -1;
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && (best < 0 || blurs); ++s) {
      if (is_earlier(graph.far[s], node) && (best < 0 || blurs[graph.far[s]] < blurs[graph.far[best]]))
        best = s;
    }
    if (best < 0) return;
    // Where the other parent is missing, a share passes for a whole edge, and would double the factor.
    for (Index s = graph.spokes.begin(node); s < graph.spokes.end(node) && has_hanging_nodes; ++s) {
      const bool is_child = graph.spokes.length(graph.far[best]) < graph.spokes.length(node);
      if (is_child && is_earlier(graph.far[s], node) && fabs(factor_by(s)) < 0.6 * fabs(factor_by(best)))
        best = s;
    }
    factors[node] = factor_by(best);
  }
};

/// The most blurred value of a row makes it sum to zero. Then the columns of a floating conductor cancel
/// inside it.
struct ReconcileEnds {
  PatternRef gradient;
  Blurs blurs;
  double* values;
  VPGCR_HD void operator()(Index row) const {
    if (gradient.length(row) < 2) return;
    Index worst = gradient.begin(row);
    double sum = 0;
    double largest = 0;
    for (Index e = worst; e < gradient.end(row); ++e) {
      sum += values[e];
      largest = larger(largest, fabs(values[e]));
      if (blurs.of_node[gradient.indices[e]] > blurs.of_node[gradient.indices[worst]]) worst = e;
    }
    // A hanging node's parent in a wall leaves a half, or a quarter.
    const double widest_gap = gradient.length(row) == 2 ? 0.4 : 0.2;
    const bool is_blur = fabs(sum) < smaller(widest_gap * largest, 0.9 * fabs(values[worst]));
    if (blurs.grade(gradient.indices[worst]) > 0 && is_blur) values[worst] -= sum;
  }
};

struct ScaleColumns {
  const Index* columns;
  const double* factors;
  double* values;
  VPGCR_HD void operator()(Index entry) const { values[entry] *= factors[columns[entry]]; }
};

}  // namespace vpgcr

#pragma once

// Kernels that find thin layers from the values of A. Across such a layer, each edge has a twin, and the curl
// ties the two together: scaled by their diagonals, their coupling is 1/2 in a stack of layers and up to 1
// for a single one. On well-shaped elements it is about 0.2.

#include "matrices/graph_kernels.hpp"
#include "preconditioners/maxwell/edge_geometry_kernels.hpp"

namespace vpgcr {

/// What a hexahedron three times as wide as it is high gives.
inline constexpr double thin_coupling = 0.42;
/// Most edges of a mesh are ruled out by this at their first neighbour.
inline constexpr double weakest_twin = 0.3;

/// Minus a_ij over the root of a_ii a_jj, in the phase of a_ii.
template <class W>
VPGCR_HD double scaled_coupling(W between, W first, W second) {
  if (is_zero(first) || is_zero(second)) return 0;
  return -real_part(between / first) * sqrt(magnitude(first) / magnitude(second));
}

/// The edges that meet a given one at its first end, each with its twin at the second.
template <class W>
struct Twins {
  CsrRef<W> a;
  CsrRef<double> ends;
  CsrRef<double> edges_of_node;

  struct Twin {
    Index row;
    double coupling;
  };

  VPGCR_HD Index node(Index edge, int end) const { return ends.indices[ends.begin(edge) + end]; }

  /// Whether entry `e` of the first end's edges shares an element with `edge`.
  VPGCR_HD bool is_beside(Index edge, Index e) const {
    return edges_of_node.indices[e] != edge && a.find(edge, edges_of_node.indices[e]) >= 0;
  }

  VPGCR_HD Twin twin_of(Index edge, Index e) const { return twin_at(node(edge, 1), edge, e); }

  /// Among the edges at `at`, other than `edge`.
  VPGCR_HD Twin twin_at(Index at, Index edge, Index e) const {
    const Index row = edges_of_node.indices[e];
    const W diagonal = a.at(row, row);
    Twin best{-1, 0};
    for (Index f = edges_of_node.begin(at); f < edges_of_node.end(at); ++f) {
      const Index other = edges_of_node.indices[f];
      const Index entry = other == edge ? -1 : a.find(row, other);
      if (entry < 0) continue;
      const double sign = edges_of_node.values[e] * edges_of_node.values[f] > 0 ? 1 : -1;
      const double coupling = sign * scaled_coupling(a.values[entry], diagonal, a.at(other, other));
      if (coupling > best.coupling) best = {other, coupling};
    }
    return best;
  }

  /// 0 unless all the neighbours of `edge` have a twin.
  VPGCR_HD double mean_coupling(Index edge) const {
    double sum = 0;
    int count = 0;
    const Index first = node(edge, 0);
    for (Index e = edges_of_node.begin(first); e < edges_of_node.end(first); ++e) {
      if (!is_beside(edge, e)) continue;
      const double coupling = twin_of(edge, e).coupling;
      if (coupling < weakest_twin) return 0;
      sum += coupling;
      ++count;
    }
    return sum / larger(count, 1);
  }

  /// -1 if the gradient has none.
  VPGCR_HD Index far_end(Index edge, Index near) const {
    return ends.length(edge) == 2 ? node(edge, node(edge, 0) == near) : -1;
  }
};

/// Flags the entries of G on edges all of whose neighbours have a twin, and counts those edges.
template <class W>
struct FlagEdgesBetweenTwins {
  static constexpr bool heavy = true;
  Twins<W> twins;
  std::uint8_t* keep;

  VPGCR_HD Sums<double, 1> operator()(Index edge) const {
    const bool found = twins.ends.length(edge) == 2 && twins.mean_coupling(edge) >= thin_coupling;
    for (Index e = twins.ends.begin(edge); e < twins.ends.end(edge); ++e) keep[e] = found;
    return {found ? 1.0 : 0.0};
  }
};

/// A layer between two thinner ones has a weaker coupling. It is still thin if that coupling and the
/// strongest other one make up the whole diagonal of each twin. The last layer of a stack has a weaker one
/// too, above all if it is of iron and has air beyond it.
template <class W>
struct FlagEdgesBetweenLayers {
  static constexpr bool heavy = true;
  Twins<W> twins;
  const std::uint8_t* before;
  std::uint8_t* keep;

  VPGCR_HD bool has_short_edge(Index node) const {
    for (Index e = twins.edges_of_node.begin(node); e < twins.edges_of_node.end(node); ++e) {
      if (before[twins.ends.begin(twins.edges_of_node.indices[e])]) return true;
    }
    return false;
  }

  VPGCR_HD double weight(Index row) const {
    return twins.ends.length(row) > 0 ? fabs(twins.ends.values[twins.ends.begin(row)]) : 0;
  }

  VPGCR_HD bool fills_diagonal(Index row, Index twin) const {
    constexpr double least_share = 0.1;
    constexpr double tolerance = 0.1;
    const CsrRef<W>& a = twins.a;
    double strongest = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      if (a.indices[e] != row && a.indices[e] != twin)
        strongest = larger(strongest, weight(a.indices[e]) * magnitude(a.values[e]));
    }
    const double diagonal = weight(row) * magnitude(a.at(row, row));
    const double own = weight(twin) * magnitude(a.at(row, twin));
    return own > least_share * diagonal && fabs(own + strongest - diagonal) < tolerance * diagonal;
  }

  VPGCR_HD void operator()(Index edge) const {
    const Index entry = twins.ends.begin(edge);
    if (twins.ends.length(edge) != 2 || before[entry]) return;
    const Index first = twins.node(edge, 0);
    const int layers_beside = has_short_edge(first) + has_short_edge(twins.node(edge, 1));
    if (layers_beside == 1) keep[entry] = keep[entry + 1] = twins.mean_coupling(edge) > 0;
    if (layers_beside < 2) return;
    bool has_twins = false;
    for (Index e = twins.edges_of_node.begin(first); e < twins.edges_of_node.end(first); ++e) {
      if (!twins.is_beside(edge, e)) continue;
      const Index twin = twins.twin_of(edge, e).row;
      if (twin < 0 || !fills_diagonal(twins.edges_of_node.indices[e], twin)) return;
      has_twins = true;
    }
    keep[entry] = keep[entry + 1] = has_twins;
  }
};

/// Flags the edges that continue a line of short ones into the next layer, if that is still flat, and counts
/// them.
struct ContinueLines {
  static constexpr bool heavy = true;
  PatternRef ends;
  PatternRef edges_of_node;
  const double* lengths;
  const std::uint8_t* before;
  std::uint8_t* keep;

  /// The short edges at the node, or -1 unless `edge` is the shortest of the others and well below the
  /// longest.
  VPGCR_HD int short_edges_behind(Index edge, Index node) const {
    // A point smoother of the second order takes twice the steps on flatter elements.
    constexpr double least_aspect = 2;
    constexpr double as_short = 0.9;
    int count = 0;
    double longest = 0;
    for (Index e = edges_of_node.begin(node); e < edges_of_node.end(node); ++e) {
      const Index other = edges_of_node.indices[e];
      longest = larger(longest, lengths[other]);
      if (before[ends.begin(other)]) {
        ++count;
      } else if (lengths[other] > 0 && lengths[other] < as_short * lengths[edge]) {
        return -1;
      }
    }
    return least_aspect * lengths[edge] < longest ? count : -1;
  }

  VPGCR_HD Sums<double, 1> operator()(Index edge) const {
    const Index e = ends.begin(edge);
    if (ends.length(edge) != 2 || before[e]) return {};
    const int first = short_edges_behind(edge, ends.indices[e]);
    const int second = short_edges_behind(edge, ends.indices[e + 1]);
    if (first < 0 || second < 0 || first + second != 1) return {};
    keep[e] = keep[e + 1] = true;
    return {1.0};
  }
};

/// Where the mass term outweighs the curl, it hides the twins, and G'A G shows the short edges in their
/// place.
template <class W>
struct FlagEdgesByPotentials {
  CsrRef<W> a;
  CsrRef<double> ends;
  CsrRef<W> potentials;
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index edge) const {
    // Far above what is left when the curl cancels.
    constexpr double least_mass = 1e-3;
    if (ends.length(edge) != 2) return;
    const Index e = ends.begin(edge);
    const Index i = ends.indices[e];
    const Index j = ends.indices[e + 1];
    const W between = potentials.at(i, j);
    if (magnitude(between) > least_mass * magnitude(ends.values[e] * ends.values[e] * a.at(edge, edge)) &&
        scaled_coupling(between, potentials.at(i, i), potentials.at(j, j)) >= thin_coupling)
      keep[e] = keep[e + 1] = true;
  }
};

/// The columns that two rows have in common.
VPGCR_HD Index count_shared(const PatternRef& a, Index first, Index second) {
  Index count = 0;
  for (Index e = a.begin(first); e < a.end(first); ++e) count += a.find(second, a.indices[e]) >= 0;
  return count;
}

/// Unites the ends of each short edge, and those of the opposite side of its quadrilaterals. That side has no
/// row if it lies in a wall.
template <class W>
struct UniteAcrossLayers {
  static constexpr bool heavy = true;
  Twins<W> twins;
  const std::uint8_t* is_short;
  Forest forest;
  int spread_bits;  ///< 2^`spread_bits` calls share the neighbours of an edge.

  /// Where the mass term hides the twin of `row`, it is the edge at `node` that shares the most elements with
  /// it. -1 if their far ends are joined by a row, which is then judged by itself.
  VPGCR_HD Index twin_beside_wall(Index edge, Index row, Index far, Index node) const {
    const CsrRef<double>& edges = twins.edges_of_node;
    for (Index f = edges.begin(node); f < edges.end(node); ++f) {
      const Index other_far = twins.far_end(edges.indices[f], node);
      if (edges.indices[f] != edge && other_far >= 0 && count_shared(edges, far, other_far) > 0) return -1;
    }
    Index twin = -1;
    Index most = 0;
    for (Index f = edges.begin(node); f < edges.end(node); ++f) {
      const Index other = edges.indices[f];
      const Index shared =
          other == edge || twins.a.find(row, other) < 0 ? 0 : count_shared(twins.a, row, other);
      if (shared > most) twin = other;
      most = larger(most, shared);
    }
    return twin;
  }

  /// Whether a short edge leads from `node` to a neighbour of `other`. That settles it better than a twin,
  /// for which two edges of a prism may tie.
  VPGCR_HD bool has_partner_beside(Index node, Index other) const {
    const CsrRef<double>& edges = twins.edges_of_node;
    for (Index e = edges.begin(node); e < edges.end(node); ++e) {
      const Index partner = twins.far_end(edges.indices[e], node);
      if (partner >= 0 && is_short[twins.ends.begin(edges.indices[e])] &&
          count_shared(edges, partner, other) > 0)
        return true;
    }
    return false;
  }

  /// In a tetrahedron the twins share a node, and one of them closes a triangle with the short edge. No row
  /// joins their far ends if those lie in a wall.
  VPGCR_HD void unite_in_wall(Index node, Index partner, Index share) const {
    const CsrRef<double>& edges = twins.edges_of_node;
    for (Index e = edges.begin(node) + share; e < edges.end(node); e += 1 << spread_bits) {
      const Index from = twins.far_end(edges.indices[e], node);
      if (from < 0 || from == partner || count_shared(edges, from, partner) == 0) continue;
      const auto [twin, coupling] = twins.twin_at(node, edges.indices[e], e);
      const Index to = coupling < thin_coupling ? -1 : twins.far_end(twin, node);
      if (to >= 0 && count_shared(edges, from, to) == 0) forest.unite(from, to);
    }
  }

  VPGCR_HD void operator()(Index index) const {
    const Index edge = index >> spread_bits;
    const Index share = index - (edge << spread_bits);
    if (twins.ends.length(edge) != 2 || !is_short[twins.ends.begin(edge)]) return;
    const Index first = twins.node(edge, 0);
    const Index second = twins.node(edge, 1);
    if (share == 0) forest.unite(first, second);
    unite_in_wall(first, second, share);
    unite_in_wall(second, first, share);
    for (Index e = twins.edges_of_node.begin(first) + share; e < twins.edges_of_node.end(first);
         e += 1 << spread_bits) {
      if (!twins.is_beside(edge, e)) continue;
      const Index row = twins.edges_of_node.indices[e];
      const Index from = twins.far_end(row, first);
      if (from < 0 || has_partner_beside(from, second)) continue;
      const auto [strongest, coupling] = twins.twin_of(edge, e);
      const Index twin = coupling < weakest_twin ? twin_beside_wall(edge, row, from, second) : strongest;
      const Index to = twin < 0 ? -1 : twins.far_end(twin, second);
      if (to >= 0) forest.unite(from, to);
    }
  }
};

/// An edge from wall to wall has no node if the gradient lacks those of the walls. Unites it with its twins.
template <class W>
struct UniteEdgesWithoutNodes {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  PatternRef ends;
  Forest forest;
  VPGCR_HD void operator()(Index row) const {
    if (ends.length(row) > 0) return;
    for (Index e = a.begin(row); e < a.end(row) && a.indices[e] < row; ++e) {
      const Index other = a.indices[e];
      if (ends.length(other) == 0 &&
          fabs(scaled_coupling(a.values[e], a.at(row, row), a.at(other, other))) >= weakest_twin)
        forest.unite(row, other);
    }
  }
};

struct KeyByStack {
  PatternRef ends;
  Forest stacks;
  Index first_key;
  Index* keys;
  VPGCR_HD void operator()(Index row) const {
    if (ends.length(row) == 0) keys[row] = first_key + stacks.root_of(row);
  }
};

/// Counts the groups of edges between two clusters whose sum has next to no energy, beside its diagonal. A
/// point smoother cannot reduce such an error. Also counts those that are fairly soft, and all.
template <class W>
struct CountSoftGroups {
  static constexpr bool heavy = true;
  CsrRef<W> a;
  CsrRef<double> ends;
  const Index* clusters;
  const Index* offsets;
  const Index* members;
  const Index* groups;

  /// The edge's entry of G at the lower of its clusters, or 0 within one.
  VPGCR_HD double weight(Index edge) const {
    if (ends.length(edge) != 2) return 0;
    const Index e = ends.begin(edge);
    const Index first = clusters[ends.indices[e]];
    const Index second = clusters[ends.indices[e + 1]];
    return first == second ? 0 : ends.values[e + (second < first)];
  }

  VPGCR_HD Sums<double, 3> operator()(Index group) const {
    // About what a single layer gives whose elements are twenty times as wide as they are high.
    constexpr double soft = 0.04;
    // Hardly one in ten is below this among the edges that only pass for short ones.
    constexpr double fairly_soft = 0.4;
    if (offsets[group + 1] - offsets[group] < 2 || weight(members[offsets[group]]) == 0) return {};
    W energy{};
    double diagonal = 0;
    for (Index place = offsets[group]; place < offsets[group + 1]; ++place) {
      const Index row = members[place];
      for (Index e = a.begin(row); e < a.end(row); ++e) {
        if (groups[a.indices[e]] != group) continue;
        const W term = weight(row) * weight(a.indices[e]) * a.values[e];
        energy += term;
        diagonal += a.indices[e] == row ? magnitude(term) : 0;
      }
    }
    return {magnitude(energy) < soft * diagonal ? 1.0 : 0.0,
            magnitude(energy) < fairly_soft * diagonal ? 1.0 : 0.0, 1};
  }
};

/// A hash of the clusters in which the corners of a row's edge, face or cell lie. A corner is a vertex that
/// all the row's neighbours have around them too.
struct HashCornerClusters {
  static constexpr bool heavy = true;
  PatternRef a;
  PatternRef vertices_around;
  const Index* clusters;
  std::uint32_t* hashes;

  VPGCR_HD bool is_corner(Index row, Index vertex) const {
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      if (vertices_around.find(a.indices[e], vertex) < 0) return false;
    }
    return true;
  }

  VPGCR_HD void operator()(Index row) const {
    constexpr int most_corners = 8;
    Index seen[most_corners];
    int count = 0;
    std::uint32_t hash = 0;
    for (Index e = vertices_around.begin(row); e < vertices_around.end(row) && count < most_corners; ++e) {
      const Index vertex = vertices_around.indices[e];
      bool is_new = true;
      for (int k = 0; k < count; ++k) is_new &= seen[k] != clusters[vertex];
      if (!is_new || !is_corner(row, vertex)) continue;
      seen[count++] = clusters[vertex];
      hash += shuffled(clusters[vertex] + 1);
    }
    hashes[row] = count > 0 ? hash : ~shuffled(row);
  }
};

/// For each row, the column of its largest entry. Among equals it takes the one that is shortest in
/// `lengths`.
struct ColumnOfLargest {
  CsrRef<double> a;
  PatternRef lengths;
  Index* columns;
  VPGCR_HD void operator()(Index row) const {
    Index best = a.begin(row);
    for (Index e = best + 1; e < a.end(row); ++e) {
      const bool is_shorter = lengths.length(a.indices[e]) < lengths.length(a.indices[best]);
      if (a.values[e] > a.values[best] || (a.values[e] == a.values[best] && is_shorter)) best = e;
    }
    columns[row] = a.length(row) > 0 ? a.indices[best] : row % a.columns;
  }
};

struct UniteSameHashes {
  PatternRef a;
  const std::uint32_t* hashes;
  Forest forest;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row); e < a.end(row) && a.indices[e] < row; ++e) {
      if (hashes[a.indices[e]] == hashes[row]) forest.unite(row, a.indices[e]);
    }
  }
};

}  // namespace vpgcr

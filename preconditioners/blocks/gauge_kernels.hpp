#pragma once

#include "backend/atomic.hpp"
#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// Finds the node of each multiplier: where its row of C G is largest. On a sliver a neighbour's entry can be
/// larger still, but the constraint does not reach all edges of that one. Returns whether any has no node.
template <class W>
struct MatchNodes {
  static constexpr bool heavy = true;
  CsrRef<W> constraints;
  CsrRef<W> product;
  PatternRef edges_of_node;
  Index* nodes;
  Index* owners;  ///< Of each node: the first multiplier that claims it.

  VPGCR_HD bool reaches_all_edges(Index multiplier, Index node) const {
    for (Index e = edges_of_node.begin(node); e < edges_of_node.end(node); ++e) {
      if (is_zero(constraints.at(multiplier, edges_of_node.indices[e]))) return false;
    }
    return true;
  }

  VPGCR_HD Maxima<1> operator()(Index multiplier) const {
    constexpr double bonus = 4;
    double best = 0;
    nodes[multiplier] = 0;
    for (Index e = product.begin(multiplier); e < product.end(multiplier); ++e) {
      const double size = magnitude(product.values[e]);
      if (!(bonus * size > best)) continue;
      const double score = reaches_all_edges(multiplier, product.indices[e]) ? bonus * size : size;
      if (!(score > best)) continue;
      best = score;
      nodes[multiplier] = product.indices[e];
    }
    if (best > 0) atomic_lower(owners + nodes[multiplier], multiplier);
    return {best > 0 ? 0.0 : 1.0};
  }
};

/// Gives each node its multiplier or -1, and counts those that have one.
struct SettleOwners {
  Index multipliers;
  Index* owners;
  VPGCR_HD Sums<double, 1> operator()(Index node) const {
    if (owners[node] >= multipliers) owners[node] = -1;
    return {owners[node] >= 0 ? 1.0 : 0.0};
  }
};

/// In an A-V formulation a node's gradient is null only together with a change of the node's V, which is an
/// unknown without a row in G. Its row of F G is largest at its node. Writes that node, or -1, and the
/// change.
template <class W>
struct TiePotentials {
  CsrRef<W> field;
  CsrRef<W> product;  ///< F G
  PatternRef gradient;
  CsrRef<double> edges_of_node;
  Index* nodes;
  W* changes;

  /// Other unknowns beside the edges, such as those of a higher order, take little of a gradient's energy.
  VPGCR_HD bool cancels_gradient(Index row, Index node) const {
    constexpr double most_left = 0.1;
    W energy{};
    W taken{};
    for (Index e = edges_of_node.begin(node); e < edges_of_node.end(node); ++e) {
      energy += edges_of_node.values[e] * product.at(edges_of_node.indices[e], node);
      taken += edges_of_node.values[e] * field.at(edges_of_node.indices[e], row) * changes[row];
    }
    return magnitude(energy + taken) < most_left * magnitude(energy);
  }

  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    nodes[row] = -1;
    const W diagonal = field.at(row, row);
    if (gradient.length(row) > 0 || is_zero(diagonal) || product.length(row) == 0) return {0};
    Index largest = product.begin(row);
    for (Index e = largest; e < product.end(row); ++e) {
      if (magnitude(product.values[e]) > magnitude(product.values[largest])) largest = e;
    }
    changes[row] = -(product.values[largest] / diagonal);
    if (!cancels_gradient(row, product.indices[largest])) return {0};
    nodes[row] = product.indices[largest];
    return {1};
  }
};

/// Compares the diagonals of L and G'B. Returns whether either has a zero.
template <class W>
struct CompareDiagonals {
  CsrRef<W> a;
  CsrRef<W> laplacian;
  CsrRef<double> edges_of_node;
  const Index* multipliers;
  const Index* nodes;
  W* column_factors;
  VPGCR_HD Maxima<1> operator()(Index i) const {
    W diagonal{};
    for (Index e = edges_of_node.begin(nodes[i]); e < edges_of_node.end(nodes[i]); ++e)
      diagonal += edges_of_node.values[e] * a.at(edges_of_node.indices[e], multipliers[i]);
    column_factors[i] = is_zero(diagonal) ? W{} : laplacian.at(i, i) / diagonal;
    return {is_zero(column_factors[i]) ? 1.0 : 0.0};
  }
};

}  // namespace vpgcr

#pragma once

#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// A tree takes an edge from each node. A's rows then cancel on the node's gradient where they do not reach
/// that edge, and not at all where they do. A mass term would leave a little in every row. Counts the sampled
/// nodes with rows of the first kind, and those with both.
template <class W>
struct SampleBrokenGradients {
  static constexpr bool heavy = true;
  CsrRef<W> a;
  CsrRef<double> edges_of_node;

  /// 1 for a row with a single term.
  VPGCR_HD double share_left(Index row, Index node) const {
    W sum{};
    double terms = 0;
    for (Index e = edges_of_node.begin(node); e < edges_of_node.end(node); ++e) {
      const W term = edges_of_node.values[e] * a.at(row, edges_of_node.indices[e]);
      sum += term;
      terms += magnitude(term);
    }
    return terms > 0 ? magnitude(sum) / terms : 1;
  }

  VPGCR_HD Sums<double, 2> operator()(Index sample) const {
    constexpr Index most_edges = 100;
    constexpr double cancelled = 1e-4;
    constexpr double not_cancelled = 0.03;
    const auto node = static_cast<Index>(shuffled(sample) % static_cast<std::uint32_t>(edges_of_node.rows));
    if (edges_of_node.length(node) > most_edges) return {};
    bool cancels = false;
    bool fails = false;
    for (Index e = edges_of_node.begin(node); e < edges_of_node.end(node) && !(cancels && fails); ++e) {
      const Index edge = edges_of_node.indices[e];
      for (Index f = a.begin(edge); f < a.end(edge) && !(cancels && fails); ++f) {
        const double share = share_left(a.indices[f], node);
        cancels |= share < cancelled;
        // A lumped mass term fails on the node's own edges, and only there.
        fails |= share > not_cancelled && edges_of_node.find(node, a.indices[f]) < 0;
      }
    }
    return {cancels ? 1.0 : 0.0, cancels && fails ? 1.0 : 0.0};
  }
};

/// Counts the sampled rows that have couplings, those of a face, and those with large couplings of the
/// diagonal's sign.
template <class W>
struct SampleRowShapes {
  static constexpr bool heavy = true;
  enum Count { coupled, faces, against_the_grain, counts };
  CsrRef<W> a;

  /// A face meets the others of two tetrahedra or two hexahedra, and those meet only within their own cell.
  VPGCR_HD bool is_face(Index row) const {
    if (a.length(row) != 7 && a.length(row) != 11) return false;
    const Index in_a_cell = a.length(row) / 2;
    const Index* others = a.indices + a.begin(row);
    const Index first = others[0] != row ? others[0] : others[1];
    Index beside_first = 0;
    for (Index j = 0; j < a.length(row); ++j) {
      if (others[j] == row) continue;
      const bool is_beside_first = a.find(first, others[j]) >= 0;
      beside_first += is_beside_first;
      for (Index k = 0; k < j; ++k) {
        const bool shares_a_cell = is_beside_first == (a.find(first, others[k]) >= 0);
        if (others[k] != row && shares_a_cell != (a.find(others[j], others[k]) >= 0)) return false;
      }
    }
    return beside_first == in_a_cell;
  }

  VPGCR_HD Sums<double, counts> operator()(Index sample) const {
    // The obtuse angles of an ordinary mesh give a tenth.
    constexpr double large_share = 0.15;
    const auto row = static_cast<Index>(shuffled(sample) % static_cast<std::uint32_t>(a.rows));
    const W diagonal = a.at(row, row);
    if (is_zero(diagonal) || a.length(row) < 2) return {};
    double all = 0;
    double like_diagonal = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const double share = a.indices[e] == row ? 0 : real_part(a.values[e] / diagonal);
      all += fabs(share);
      like_diagonal += larger(share, 0.0);
    }
    return {1, is_face(row) ? 1.0 : 0.0, like_diagonal > large_share * all ? 1.0 : 0.0};
  }
};

}  // namespace vpgcr

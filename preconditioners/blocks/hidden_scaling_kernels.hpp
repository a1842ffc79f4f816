#pragma once

// Kernels that look for d with d[i] a[i][j] = d[j] a[j][i].

#include "backend/atomic.hpp"
#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// The pairs of mirrored entries that stand out of the rounding errors, and so tell a ratio of d.
template <class W>
struct Links {
  CsrRef<W> a;
  const double* factors;  ///< As Scaling has them.
  double weakest;

  /// No scaling of rows or columns changes it.
  VPGCR_HD double strength(Index row, Index column, W value, W mirrored) const {
    const double scale = factors[row] * factors[column];
    return row == column ? 0 : sqrt((scale * magnitude(value)) * (scale * magnitude(mirrored)));
  }
  /// d[column] / d[row], or 0 without a link.
  VPGCR_HD W ratio(Index row, Index column) const {
    const W value = a.at(row, column);
    const W mirrored = a.at(column, row);
    return strength(row, column, value, mirrored) > weakest ? value / mirrored : W{};
  }
};

/// Whether a sample of rows shows that there is no d: by an entry without a mirror image, or by a loop of
/// three or four links whose ratios do not cancel.
template <class W>
struct SampleLoops {
  Links<W> links;

  /// Of the loops row, j, k and row, j, m, k.
  VPGCR_HD bool is_open(Index row, Index j, Index k) const {
    constexpr Index entries_to_try = 16;
    constexpr double beyond_rounding = 1e-6;
    const W through_row = links.ratio(j, row) * links.ratio(row, k);
    W other_way = links.ratio(j, k);
    for (Index e = 0; e < smaller(links.a.length(j), entries_to_try) && is_zero(other_way); ++e) {
      const Index m = links.a.indices[links.a.begin(j) + e];
      if (m != row) other_way = links.ratio(j, m) * links.ratio(m, k);
    }
    return !is_zero(other_way) &&
           magnitude(other_way - through_row) > beyond_rounding * magnitude(through_row);
  }

  VPGCR_HD Maxima<1> operator()(Index sample) const {
    constexpr Index entries_to_try = 6;
    const CsrRef<W>& a = links.a;
    const auto row = static_cast<Index>(shuffled(sample) % static_cast<std::uint32_t>(a.rows));
    Index first = -1;
    for (Index e = a.begin(row); e < a.begin(row) + smaller(a.length(row), entries_to_try); ++e) {
      const Index column = a.indices[e];
      const double own_share = magnitude(a.values[e]) * links.factors[row] * links.factors[row];
      if (own_share > links.weakest && is_zero(a.at(column, row))) return {1};
      if (is_zero(links.ratio(row, column))) continue;
      if (first >= 0 && is_open(row, first, column)) return {1};
      if (first < 0) first = column;
    }
    return {0};
  }
};

/// A forest in which d[i] = ratios[i] d[parents[i]].
template <class W>
struct RatioForest {
  Index* parents;
  W* ratios;
};

/// Each row picks its strongest link to a tree with a lower root, and each tree the first row that has one.
/// Returns whether any has. Every parent must be a root.
template <class W>
struct ProposeLinks {
  static constexpr bool walks_rows = true;
  Links<W> links;
  const Index* roots;
  Index* neighbours;
  Index* chosen_rows;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    const CsrRef<W>& a = links.a;
    double strongest = links.weakest;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      const Index column = a.indices[e];
      if (roots[column] >= roots[row]) continue;
      const double strength = links.strength(row, column, a.values[e], a.at(column, row));
      if (!(strength > strongest)) continue;
      strongest = strength;
      neighbours[row] = column;
    }
    if (strongest == links.weakest) return {0};
    atomic_lower(chosen_rows + roots[row], row);
    return {1};
  }
};

template <class W>
struct HookTrees {
  Links<W> links;
  const Index* neighbours;
  const Index* chosen_rows;
  RatioForest<W> before;
  RatioForest<W> after;
  VPGCR_HD void operator()(Index i) const {
    after.parents[i] = before.parents[i];
    after.ratios[i] = before.ratios[i];
    const Index row = chosen_rows[i];
    if (row >= links.a.rows) return;
    const Index column = neighbours[row];
    after.parents[i] = before.parents[column];
    after.ratios[i] =
        before.ratios[column] * (links.a.at(column, row) / links.a.at(row, column)) / before.ratios[row];
  }
};

/// Halves each path to a root. Returns whether any was longer than one step.
template <class W>
struct ShortenPaths {
  RatioForest<W> before;
  RatioForest<W> after;
  VPGCR_HD Maxima<1> operator()(Index i) const {
    const Index parent = before.parents[i];
    after.parents[i] = before.parents[parent];
    after.ratios[i] = before.ratios[i] * before.ratios[parent];
    return {before.parents[parent] != parent ? 1.0 : 0.0};
  }
};

/// For a sample of rows, the diagonal of diag(d) A over the magnitude of A's. 0 for a row without couplings.
template <class W>
struct SampleScaledDiagonal {
  CsrRef<W> a;
  const W* d;
  W* sample;
  VPGCR_HD void operator()(Index i) const {
    const auto row = static_cast<Index>(shuffled(i) % static_cast<std::uint32_t>(a.rows));
    const W diagonal = a.at(row, row);
    sample[i] = a.length(row) < 2 || is_zero(diagonal) ? W{} : d[row] * (diagonal / magnitude(diagonal));
  }
};

/// Divides d by `unit`. Returns the largest magnitude and the reciprocal of the smallest, of d and then of
/// the diagonal's roots.
template <class W>
struct NormaliseFactors {
  W* d;
  W unit;
  const double* roots;
  VPGCR_HD Maxima<4> operator()(Index row) const {
    constexpr double out_of_range = 1e300;
    d[row] = roots[row] > 0 ? d[row] / unit : from_parts<W>(1);
    if (roots[row] == 0) return {};
    if (!is_finite(d[row]) || is_zero(d[row])) return {out_of_range, out_of_range, 0, 0};
    return {magnitude(d[row]), 1 / magnitude(d[row]), roots[row], 1 / roots[row]};
  }
};

template <class W>
struct InvertFactors {
  W* d;
  VPGCR_HD void operator()(Index i) const { d[i] = from_parts<W>(1) / d[i]; }
};

template <class W>
struct DistanceFromOne {
  const W* d;
  VPGCR_HD Maxima<1> operator()(Index i) const { return {magnitude(d[i] - from_parts<W>(1))}; }
};

/// Null factors are ones.
template <class W>
struct ScaleEntries {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const W* of_rows;
  const W* of_columns;
  W* values;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      const W value = of_rows ? of_rows[row] * a.values[e] : a.values[e];
      values[e] = of_columns ? value * of_columns[a.indices[e]] : value;
    }
  }
};

/// On a staggered grid, a row of A meets the gradient of a node off its own edge in just two edges j and k of
/// one face, and the two terms must cancel. This writes a matrix that the factors which make them cancel
/// symmetrise.
template <class W>
struct CompareEdgesOfFaces {
  static constexpr bool walks_rows = true;
  static constexpr Index longest_stencil = 16;
  CsrRef<W> a;  ///< Symmetric.
  CsrRef<double> gradient;
  W* values;

  VPGCR_HD Index shared_node(Index j, Index k) const {
    for (Index e = gradient.begin(j); e < gradient.end(j); ++e) {
      if (gradient.find(k, gradient.indices[e]) >= 0) return gradient.indices[e];
    }
    return -1;
  }

  VPGCR_HD int edges_at(Index node, Index row) const {
    int count = 0;
    for (Index e = a.begin(row); e < a.end(row); ++e)
      count += !is_zero(a.values[e]) && gradient.find(a.indices[e], node) >= 0;
    return count;
  }

  VPGCR_HD W entry(Index j, Index k) const {
    const Index node = shared_node(j, k);
    if (node < 0 || larger(a.length(j), a.length(k)) > longest_stencil) return W{};
    for (Index e = a.begin(j); e < a.end(j); ++e) {
      const Index i = a.indices[e];
      const W own = gradient.at(j, node) * a.at(i, j);
      const W other = gradient.at(k, node) * a.at(i, k);
      if (is_zero(own) || is_zero(other) || gradient.find(i, node) >= 0 || edges_at(node, i) != 2) continue;
      return (j < k ? own : -own) / (sqrt(magnitude(own)) * sqrt(magnitude(other)));
    }
    return W{};
  }

  VPGCR_HD void operator()(Index j) const {
    for (Index e = a.begin(j); e < a.end(j); ++e)
      values[e] = a.indices[e] == j ? from_parts<W>(1) : entry(j, a.indices[e]);
  }
};

}  // namespace vpgcr

#pragma once

// Kernels that find the lowest order within elements of higher order. P is the prolongation from it.

#include "preconditioners/maxwell/vector_fields_kernels.hpp"

namespace vpgcr {

/// A column of G is a vertex if some row takes its difference from another.
struct FlagVertices {
  CsrRef<double> gradient;
  PatternRef rows_of_node;
  Index* flags;
  VPGCR_HD void operator()(Index node) const {
    bool is_vertex = false;
    for (Index e = rows_of_node.begin(node); e < rows_of_node.end(node) && !is_vertex; ++e)
      is_vertex = EdgeMesh{gradient, nullptr, 0}.is_edge(rows_of_node.indices[e]);
    flags[node] = is_vertex;
  }
};

/// Flags the rows of G that have one or two entries, both at vertices.
struct FlagWhitneyRows {
  PatternRef gradient;
  const Index* is_vertex;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    const Index length = gradient.length(row);
    flags[row] = length > 0 && length <= 2 && is_vertex[gradient.indices[gradient.begin(row)]] &&
                 is_vertex[gradient.indices[gradient.end(row) - 1]];
  }
};

/// A linear function that is random at the vertices. Each other node takes the value that clears a row in
/// which it is the only such node. One without such a row, as in a wall, is marked `unknown`.
struct LinearFunction {
  CsrRef<double> gradient;
  PatternRef rows_of_node;
  const Index* is_vertex;
  double* values;

  static constexpr double unknown = -1e300;
  VPGCR_HD static double at_vertex(Index node) { return 1 + shuffled(node) % 1024; }

  VPGCR_HD void operator()(Index node) const {
    values[node] = is_vertex[node] ? at_vertex(node) : unknown;
    for (Index e = rows_of_node.begin(node); e < rows_of_node.end(node) && !is_vertex[node]; ++e) {
      const Index row = rows_of_node.indices[e];
      double known = 0;
      int unknowns = 0;
      for (Index f = gradient.begin(row); f < gradient.end(row); ++f) {
        const Index other = gradient.indices[f];
        known += is_vertex[other] ? gradient.values[f] * at_vertex(other) : 0;
        unknowns += !is_vertex[other];
      }
      if (unknowns > 1) continue;
      values[node] = -known / gradient.at(row, node);
      return;
    }
  }
};

/// Counts the rows beyond the lowest order on which the gradient of a function does not vanish, and those
/// on which it is not known.
struct CountHigherParts {
  CsrRef<double> gradient;
  const Index* lowest_places;
  const double* function;
  VPGCR_HD Sums<double, 2> operator()(Index row) const {
    double sum = 0;
    double size = 0;
    for (Index e = gradient.begin(row); e < gradient.end(row) && lowest_places[row] < 0; ++e) {
      if (function[gradient.indices[e]] == LinearFunction::unknown) return {0, 1};
      sum += gradient.values[e] * function[gradient.indices[e]];
      size += fabs(gradient.values[e] * function[gradient.indices[e]]);
    }
    return {fabs(sum) > 1e-5 * size ? 1.0 : 0.0, 0};
  }
};

/// Counts the rows that are coupled to another, as those of Dirichlet conditions are not: first of the lowest
/// order, then of the rest.
template <class W>
struct CountCoupledRows {
  CsrRef<W> a;
  const Index* lowest_places;
  VPGCR_HD Sums<double, 2> operator()(Index row) const {
    Sums<double, 2> counts{};
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      if (a.indices[e] == row || is_zero(a.values[e])) continue;
      counts.terms[lowest_places[row] < 0] = 1;
      break;
    }
    return counts;
  }
};

/// A column's own rows are those of its edge or vertex: they have no other entry in P, and of all such rows
/// the most neighbours in A. Their weights read the column's coefficient off a vector. Returns the count of
/// columns with such rows, of the other rows in those columns, and of those that A couples to an own one.
struct WeighOwnRows {
  static constexpr bool heavy = true;
  PatternRef a;
  PatternRef prolongation;
  CsrRef<double> columns;
  double* weights;

  VPGCR_HD Index rank(Index e) const {
    return prolongation.length(columns.indices[e]) == 1 ? 1 + a.length(columns.indices[e]) : 0;
  }

  /// A row loses some neighbours if the assembly drops zeros, but not its value in P.
  VPGCR_HD bool is_like(Index e, Index top) const {
    constexpr double least_share = 0.7;
    constexpr double rounding = 1e-6;
    const double value = fabs(columns.values[top]);
    const bool has_same_value = fabs(fabs(columns.values[e]) - value) < rounding * value;
    return rank(e) >= (has_same_value ? least_share : 1) * rank(top);
  }

  VPGCR_HD Sums<double, 3> operator()(Index column) const {
    Index best = 0;
    Index top = -1;
    for (Index e = columns.begin(column); e < columns.end(column); ++e) {
      if (rank(e) > best) top = e;
      best = larger(best, rank(e));
    }
    int own = 0;
    for (Index e = columns.begin(column); e < columns.end(column); ++e) own += best > 0 && is_like(e, top);
    Sums<double, 3> counts{best > 0 ? 1.0 : 0.0};
    for (Index e = columns.begin(column); e < columns.end(column); ++e) {
      weights[e] = best > 0 && is_like(e, top) ? 1 / (own * columns.values[e]) : 0;
      if (best == 0 || e == top) continue;
      counts.terms[1] += 1;
      counts.terms[2] += a.find(columns.indices[top], columns.indices[e]) >= 0;
    }
    return counts;
  }
};

struct FlagFilledRows {
  PatternRef a;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = a.length(row) > 0; }
};

/// Of the mean of G over an edge's own rows, keeps the two ends. The nodes between them nearly cancel.
/// Counts the edges that have none, or more.
struct FlagEnds {
  CsrRef<double> mean_gradient;
  std::uint8_t* keep;
  VPGCR_HD Sums<double, 1> operator()(Index edge) const {
    const Index begin = mean_gradient.begin(edge);
    const Index end = mean_gradient.end(edge);
    double largest = 0;
    for (Index e = begin; e < end; ++e) largest = larger(largest, fabs(mean_gradient.values[e]));
    int ends = 0;
    for (Index e = begin; e < end; ++e) ends += keep[e] = fabs(mean_gradient.values[e]) > 0.6 * largest;
    for (Index e = begin; e < end && ends > 2; ++e) keep[e] = false;
    return {ends == 0 || ends > 2 ? 1.0 : 0.0};
  }
};

/// One axis of the lowest-order edge vectors, from how the fine rows interpolate a constant field.
struct ReadEdgeVectors {
  CsrRef<double> own_rows;
  PatternRef ends;
  const EdgeVector* fine_edges;  ///< Null if `component` is given.
  CsrRef<double> component;
  int axis;
  EdgeVector* edges;

  VPGCR_HD double constant_field(Index row) const {
    if (fine_edges) return fine_edges[row].weights[axis] * (fine_edges[row].ends[1] < 0 ? 1 : 2);
    double sum = 0;
    for (Index e = component.begin(row); e < component.end(row); ++e) sum += component.values[e];
    return sum;
  }

  VPGCR_HD void operator()(Index row) const {
    EdgeVector& edge = edges[row];
    if (axis == 0) edge = {{-1, -1}, {}};
    for (int end = 0; end < ends.length(row); ++end) edge.ends[end] = ends.indices[ends.begin(row) + end];
    for (Index e = own_rows.begin(row); e < own_rows.end(row) && ends.length(row) > 0; ++e)
      edge.weights[axis] += own_rows.values[e] * constant_field(own_rows.indices[e]) / ends.length(row);
  }
};

/// The interpolation to lowest-order edges, with the columns dimension * node + axis. It is called once more
/// than there are rows, for the last offset.
struct InterpolateLinearFields {
  EdgeMesh mesh;
  Index* offsets;
  Index* indices;
  double* values;
  VPGCR_HD void operator()(Index row) const {
    const CsrRef<double>& ends = mesh.gradient;
    Index next = offsets[row] = mesh.dimension * ends.begin(row);
    for (int end = 0; row < ends.rows && end < ends.length(row); ++end) {
      const double half = mesh.is_edge(row) ? ends.values[ends.begin(row) + 1] / 2 : 0;
      for (int axis = 0; axis < mesh.dimension; ++axis, ++next) {
        indices[next] = mesh.dimension * mesh.node(row, end) + axis;
        values[next] = half == 0 ? 0 : half * mesh.step(mesh.node(row, 0), mesh.node(row, 1), axis);
      }
    }
  }
};

/// The most rows of G that share a column which is no vertex.
struct LongestHigherColumn {
  PatternRef rows_of_node;
  const Index* vertex_places;
  VPGCR_HD Maxima<1> operator()(Index node) const {
    return {vertex_places[node] < 0 ? 1.0 * rows_of_node.length(node) : 0.0};
  }
};

}  // namespace vpgcr

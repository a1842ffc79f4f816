#pragma once

// Kernels that turn stars and their layout into an EdgeSpace.

#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/vector3.hpp"
#include "preconditioners/maxwell/vector_fields_kernels.hpp"

namespace vpgcr {

struct CollectEdgeVectors {
  CsrRef<double> stars;
  const Vector3* weights;
  EdgeVector* edges;
  VPGCR_HD void operator()(Index row) const {
    EdgeVector edge{{-1, -1}, {}};
    if (stars.length(row) == 1 || joins_two_nodes(stars, row)) {
      for (Index k = 0; k < stars.length(row); ++k) edge.ends[k] = stars.indices[stars.begin(row) + k];
      for (int axis = 0; axis < max_axes; ++axis) edge.weights[axis] = weights[stars.begin(row)].at[axis];
    }
    edges[row] = edge;
  }
};

/// Counts the rows whose stars disagree. Across an antiperiodic seam they sum to twice their size.
struct CountUnbalancedRows {
  CsrRef<double> stars;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    if (stars.length(row) < 2) return {};
    double sum = 0;
    double size = 0;
    for (Index e = stars.begin(row); e < stars.end(row); ++e) {
      sum += stars.values[e];
      size += fabs(stars.values[e]);
    }
    constexpr double tolerance = 1e-5;
    return {smaller(fabs(sum), size - fabs(sum)) > tolerance * size ? 1.0 : 0.0};
  }
};

/// Counts the walls that are neither a true wall, nor one node, nor a region that the mass term rules.
struct CountDoubtfulWalls {
  static constexpr bool walks_rows = true;
  /// The smoother sees a gradient that has more energy.
  static constexpr double soft = 1e-3;
  CurlRef a;
  CsrRef<double> walls;  ///< A row for each node of a wall.
  CsrRef<double> stars;
  PatternRef stars_of_edge;
  Index edges_of_one_node;

  /// The edges that a wrong star lacks touch no other wall, and have far more energy than the stars around
  /// them.
  VPGCR_HD bool is_rest_of_a_star(Index wall, double energy) const {
    for (Index s = walls.begin(wall); s < walls.end(wall); ++s) {
      const Index edge = walls.indices[s];
      for (Index e = a.begin(edge); e < a.end(edge); ++e) {
        const Index other = a.indices[e];
        if (a.takes_part(other) && stars_of_edge.length(other) < 2 && walls.find(wall, other) < 0)
          return false;
      }
      const Index star = stars_of_edge.indices[stars_of_edge.begin(edge)];
      if (energy < 100 * relative_energy(a, stars, star) + 1e-13) return false;
    }
    return true;
  }

  VPGCR_HD Sums<double, 1> operator()(Index wall) const {
    if (walls.length(wall) < 2) return {};
    const double energy = relative_energy(a, walls, wall);
    const bool is_several_nodes = walls.length(wall) > edges_of_one_node && energy < soft;
    return {is_several_nodes || is_rest_of_a_star(wall, energy) ? 1.0 : 0.0};
  }
};

struct LabelWallNodes {
  PatternRef edges_of_wall;
  const Index* edge_groups;
  Index first_label;
  Index* labels;
  VPGCR_HD void operator()(Index wall) const {
    labels[wall] = first_label + edge_groups[edges_of_wall.indices[edges_of_wall.begin(wall)]];
  }
};

/// A damped Jacobi step on the vectors of the edges to a wall, towards constant fields that have no curl. In
/// a thin layer, the least difference between two stacked edges has a large one.
struct RelaxOpenEnds {
  static constexpr bool walks_rows = true;
  CurlRef a;
  const EdgeVector* edges;
  EdgeVector* relaxed;
  VPGCR_HD void operator()(Index row) const {
    EdgeVector edge = edges[row];
    const bool is_open = edge.ends[0] >= 0 && edge.ends[1] < 0;
    for (Index e = a.begin(row); is_open && e < a.end(row); ++e) {
      const double step = 0.4 * a.value(e) * a.inverse_diagonal[row];
      for (int axis = 0; axis < max_axes; ++axis)
        edge.weights[axis] -= step * edges[a.indices[e]].weights[axis];
    }
    relaxed[row] = edge;
  }
};

struct DropLastNodes {
  Index kept;
  EdgeVector* edges;
  VPGCR_HD void operator()(Index row) const {
    for (Index& end : edges[row].ends) end = end < kept ? end : -1;
  }
};

struct PickWeights {
  const Vector3* weights;
  int axis;
  double* values;
  VPGCR_HD void operator()(Index entry) const { values[entry] = weights[entry].at[axis]; }
};

/// The shares of the real and the imaginary part in the diagonal, for a sample of rows.
template <class W>
struct SampleDiagonalParts {
  CsrRef<W> a;
  Index stride;
  VPGCR_HD Sums<double, 2> operator()(Index sample) const {
    const W diagonal = a.at(sample * stride, sample * stride);
    if (is_zero(diagonal)) return {};
    return {fabs(real_part(diagonal)) / magnitude(diagonal),
            fabs(imaginary_part(diagonal)) / magnitude(diagonal)};
  }
};

}  // namespace vpgcr

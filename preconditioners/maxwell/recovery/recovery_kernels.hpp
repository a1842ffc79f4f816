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

/// Counts the walls on which A cancels, and which have edges of their own: several nodes without their stars.
struct CountHiddenNodes {
  static constexpr bool walks_rows = true;
  /// The smoother sees a gradient that has more energy.
  static constexpr double soft = 1e-3;
  CurlRef a;
  CsrRef<double> walls;  ///< A row for each.
  PatternRef stars_of_edge;
  VPGCR_HD Sums<double, 1> operator()(Index wall) const {
    double energy = 0;
    double size = 0;
    bool has_edges = false;
    for (Index s = walls.begin(wall); s < walls.end(wall) && walls.length(wall) > 1; ++s) {
      const Index edge = walls.indices[s];
      size += squared_magnitude(walls.values[s]) / fabs(a.inverse_diagonal[edge]);
      for (Index e = a.begin(edge); e < a.end(edge); ++e) {
        const Index other = a.indices[e];
        energy += walls.values[s] * a.value(e) * walls.at(wall, other);
        has_edges |= a.takes_part(other) && stars_of_edge.length(other) == 0;
      }
    }
    return {has_edges && fabs(energy) < soft * size ? 1.0 : 0.0};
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

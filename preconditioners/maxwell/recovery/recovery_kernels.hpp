#pragma once

// Kernels that turn stars and their layout into an EdgeSpace.

#include "matrices/graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/vector3.hpp"
#include "preconditioners/maxwell/vector_fields_kernels.hpp"

namespace vpgcr {

/// An edge with a single star ends on a wall.
struct FlagEdgesToWalls {
  PatternRef gradient;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = gradient.length(row) == 1; }
};

/// Those that A couples end on the same wall.
struct UniteWallEdges {
  PatternRef a;
  const Index* rows;
  const Index* places;
  Forest forest;
  VPGCR_HD void operator()(Index place) const {
    for (Index e = a.begin(rows[place]); e < a.end(rows[place]); ++e) {
      const Index other = places[a.indices[e]];
      if (other >= 0 && other < place) forest.unite(place, other);
    }
  }
};

/// The size of the largest group, in the upper bits, and its number in the lower.
struct LargestGroup {
  static constexpr double unit = 0x1p26;
  const Index* offsets;
  VPGCR_HD Maxima<1> operator()(Index group) const {
    return {(offsets[group + 1] - offsets[group]) * unit + group % static_cast<Index>(unit)};
  }
};

struct FlagOtherWalls {
  const Index* places;
  const Index* walls;
  Index ground;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = places[row] >= 0 && walls[places[row]] != ground; }
};

/// Makes the rows of the stars and the walls together sum to zero.
struct CloseRows {
  CsrRef<double> stars;
  PatternRef walls;
  double* values;
  VPGCR_HD void operator()(Index row) const {
    if (walls.length(row) > 0) values[walls.begin(row)] = -stars.values[stars.begin(row)];
  }
};

/// `stars` is the gradient without the walls' columns.
struct CollectEdgeVectors {
  PatternRef gradient;
  CsrRef<double> stars;
  const Vector3* weights;
  EdgeVector* edges;
  VPGCR_HD void operator()(Index row) const {
    EdgeVector edge{{-1, -1}, {}};
    if (stars.length(row) == 1 || joins_two_nodes(stars, row)) {
      for (Index k = 0; k < gradient.length(row); ++k)
        edge.ends[k] = gradient.indices[gradient.begin(row) + k];
      for (int axis = 0; axis < max_axes; ++axis) edge.weights[axis] = weights[stars.begin(row)].at[axis];
    }
    edges[row] = edge;
  }
};

/// An edge to a wall node that has no column keeps the weight of its own end alone, as if the field were zero
/// in the wall. That takes fewer steps than a field which is constant along the edge.
struct HalveWallEdges {
  const Index* rows;
  EdgeVector* edges;
  VPGCR_HD void operator()(Index i) const {
    for (double& weight : edges[rows[i]].weights) weight /= 2;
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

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

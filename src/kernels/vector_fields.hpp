#pragma once

// The interpolation P from nodal vector fields to lowest-order edges. For each axis, an edge's row has one
// weight at both of its ends. Column axis * nodes + node is that component at that node.

#include "kernels/edge_geometry.hpp"

namespace vpgcr {

inline constexpr int max_axes = 3;

struct alignas(16) EdgeVector {
  Index ends[2];  ///< -1 for a row that is no edge.
  double weights[max_axes];
};

/// Puts the weights of one axis in place `slot`, and returns the largest.
struct WeighEdges {
  EdgeMesh mesh;
  int axis;
  int slot;
  EdgeVector* edges;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    EdgeVector& edge = edges[row];
    if (slot == 0) edge = {{-1, -1}, {}};
    if (!mesh.is_edge(row)) return {0};
    for (int end = 0; end < 2; ++end) edge.ends[end] = mesh.node(row, end);
    edge.weights[slot] =
        mesh.gradient.values[mesh.gradient.begin(row) + 1] * mesh.step(edge.ends[0], edge.ends[1], axis) / 2;
    return {fabs(edge.weights[slot])};
  }
};

/// All of P. It is called once more than there are rows, for the last offset.
struct InterpolateFields {
  const EdgeVector* edges;
  PatternRef gradient;
  int axes;
  Index* offsets;
  Index* indices;
  double* values;
  VPGCR_HD void operator()(Index row) const {
    Index next = offsets[row] = axes * gradient.begin(row);
    for (int axis = 0; axis < axes && row < gradient.rows; ++axis) {
      for (Index e = gradient.begin(row); e < gradient.end(row); ++e, ++next) {
        indices[next] = axis * gradient.columns + gradient.indices[e];
        values[next] = edges[row].weights[axis];
      }
    }
  }
};

/// The values of P', for each entry of G'.
struct RestrictFields {
  const EdgeVector* edges;
  const Index* edge_of_entry;
  Index entries;
  int axes;
  double* values;
  VPGCR_HD void operator()(Index e) const {
    for (int axis = 0; axis < axes; ++axis)
      values[axis * entries + e] = edges[edge_of_entry[e]].weights[axis];
  }
};

/// The operands of P'A P. `values` gets those of each axis in turn, on the pattern `nodes`.
template <class W>
struct FieldProduct {
  CsrRef<W> a;
  PatternRef edges_of_node;
  const EdgeVector* edges;
  PatternRef nodes;
  Index entries;
  int axes;
  W* values;
};

}  // namespace vpgcr

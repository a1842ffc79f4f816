#pragma once

#include "preconditioners/blocks/roles_kernels.hpp"

namespace vpgcr {

/// For each multiplier, `strength` over its entry of C diag(F)^-1 B.
template <class W>
struct WeighMultipliers {
  CsrRef<W> a;
  const Index* roles;
  double strength;
  W* weights;
  VPGCR_HD void operator()(Index row) const {
    W sum{};
    for (Index e = a.begin(row), end = roles[row] == role::multiplier ? a.end(row) : 0; e < end; ++e) {
      const Index column = a.indices[e];
      const W diagonal = a.at(column, column);
      if (roles[column] == role::field && !is_zero(diagonal))
        sum += a.values[e] * (a.at(column, row) / diagonal);
    }
    weights[row] = is_zero(sum) ? W{} : from_parts<W>(strength) / sum;
  }
};

/// Each entry of F + B w C.
template <class W>
struct AddPenalty {
  CsrRef<W> a;
  CsrRef<W> forces;  ///< B
  const W* weights;
  const Index* rows;
  const Index* columns;
  W* values;
  VPGCR_HD void operator()(Index e) const {
    W sum = a.at(rows[e], columns[e]);
    for (Index f = forces.begin(rows[e]); f < forces.end(rows[e]); ++f) {
      const Index multiplier = forces.indices[f];
      sum += forces.values[f] * weights[multiplier] * a.at(multiplier, columns[e]);
    }
    values[e] = sum;
  }
};

/// The rows that have entries.
struct CountFilledRows {
  PatternRef a;
  VPGCR_HD Sums<double, 1> operator()(Index row) const { return {a.length(row) > 0 ? 1.0 : 0.0}; }
};

}  // namespace vpgcr

#pragma once

#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// One part of A's values, as kernels see it.
struct CurlRef : PatternRef {
  const double* values;
  int stride;
  /// 0 for a row that takes no part: an identity or penalty row, or one without a diagonal.
  const double* inverse_diagonal = nullptr;

  VPGCR_HD double value(Index entry) const { return values[std::int64_t{stride} * entry]; }
  VPGCR_HD bool takes_part(Index row) const { return inverse_diagonal[row] != 0; }
};

/// |g'A g| over g' diag(A) g, for a row g of `spokes`. It is 1 if no edge takes part.
VPGCR_HD double relative_energy(const CurlRef& a, const CsrRef<double>& spokes, Index node) {
  double energy = 0;
  double size = 0;
  for (Index s = spokes.begin(node); s < spokes.end(node); ++s) {
    const Index edge = spokes.indices[s];
    if (!a.takes_part(edge)) continue;
    size += squared_magnitude(spokes.values[s]) / fabs(a.inverse_diagonal[edge]);
    for (Index e = a.begin(edge); e < a.end(edge); ++e) {
      if (a.takes_part(a.indices[e])) energy += spokes.values[s] * a.value(e) * spokes.at(node, a.indices[e]);
    }
  }
  return size > 0 ? fabs(energy) / size : 1;
}

struct CopyCurlValues {
  CurlRef a;
  const Index* entries;
  double* values;
  VPGCR_HD void operator()(Index i) const { values[i] = a.value(entries[i]); }
};

/// If the unknowns are tangential components, a short edge has a far larger value in a gradient than the
/// others, and as much larger couplings beside its diagonal. Returns the largest of these units.
struct GuessUnits {
  static constexpr bool walks_rows = true;
  /// The couplings of a line integral sum to at most about this many diagonals, on any mesh.
  static constexpr double usual_couplings = 4;
  CurlRef a;
  double* units;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    double couplings = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      if (a.indices[e] != row && a.takes_part(a.indices[e])) couplings += fabs(a.value(e));
    }
    return {units[row] = larger(1.0, couplings * fabs(a.inverse_diagonal[row]) / usual_couplings)};
  }
};

struct ScaleCurlValues {
  static constexpr bool walks_rows = true;
  CurlRef a;
  const double* units;
  double* values;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e)
      values[e] = units[row] * a.value(e) * units[a.indices[e]];
  }
};

struct InvertCoupledDiagonal {
  static constexpr bool walks_rows = true;
  /// A curl couples an edge to its neighbours about as strongly as to itself, and a penalty by far less.
  static constexpr double least_coupling = 1e-6;
  CurlRef a;
  double* inverses;
  VPGCR_HD void operator()(Index row) const {
    double diagonal = 0;
    double couplings = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      if (a.indices[e] == row) diagonal = a.value(e);
      if (a.indices[e] != row) couplings += fabs(a.value(e));
    }
    const bool is_coupled = diagonal != 0 && couplings > least_coupling * fabs(diagonal);
    inverses[row] = is_coupled && is_finite(1 / diagonal) ? 1 / diagonal : 0;
  }
};

}  // namespace vpgcr

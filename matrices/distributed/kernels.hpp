#pragma once

// Kernels on one rank's rows, whose columns from `owned` on are ghosts.

#include "matrices/regions_kernels.hpp"

namespace vpgcr {

/// Flags the rows that have ghosts, or those that have own columns alone.
struct FlagBorderRows {
  PatternRef a;
  Index owned;
  bool with_ghosts;
  Index* flags;
  VPGCR_HD void operator()(Index row) const {
    flags[row] = a.length(row) > 0 && (a.indices[a.end(row) - 1] >= owned) == with_ghosts;
  }
};

struct FlagGhostColumns {
  PatternRef a;
  const Index* rows;
  Index owned;
  Index* flags;
  VPGCR_HD void operator()(Index i) const {
    for (Index e = a.end(rows[i]) - 1; e >= a.begin(rows[i]) && a.indices[e] >= owned; --e)
      atomic_store(flags + a.indices[e], 1);
  }
};

/// out[row] += factor weights[row] terms[i], with row = rows[i]. `weights` may be null.
template <class T>
struct AddToRows {
  T* out;
  const Index* rows;
  const T* terms;
  Real<T> factor;
  const T* weights;
  VPGCR_HD void operator()(Index i) const {
    out[rows[i]] += factor * (weights ? weights[rows[i]] * terms[i] : terms[i]);
  }
};

/// For real x and y: the real and imaginary parts of y'A x - x'A y, and the imaginary part of their sum.
template <class W>
struct ProbeSymmetry {
  static constexpr bool walks_rows = true;
  CsrRef<W> a;
  const double* x;
  const double* y;
  VPGCR_HD Sums<double, 3> operator()(Index row) const {
    W a_x{};
    W a_y{};
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) {
      a_x += x[a.indices[e]] * a.values[e];
      a_y += y[a.indices[e]] * a.values[e];
    }
    const W skew = y[row] * a_x - x[row] * a_y;
    return {real_part(skew), imaginary_part(skew), imaginary_part(y[row] * a_x + x[row] * a_y)};
  }
};

/// What UniteRows leaves out, as it looks only below the diagonal. `anchored` may be null.
template <class W>
struct UniteWithGhosts {
  RootedCsr<W> a;
  const std::uint8_t* anchored;
  Forest forest;
  Couplings couplings;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.end(row) - 1; e >= a.begin(row) && a.indices[e] >= a.rows; --e) {
      const Index ghost = a.indices[e];
      if (couplings != Couplings::all && anchored && (anchored[row] || anchored[ghost])) continue;
      if (!is_zero(a.values[e]) && is_among(couplings, a, row, e, true)) forest.unite(row, ghost);
    }
  }
};

/// Gives each row that is not anchored the region bands * component + band, and marks that as `used`.
struct LabelBands {
  const double* roots;
  const std::uint8_t* anchored;
  const Index* components;
  double smallest_diagonal;
  int bands;
  Index* regions;
  double* used;
  VPGCR_HD void operator()(Index row) const {
    regions[row] = -1;
    if (anchored[row]) return;
    int band = 0;
    double top = band_ratio * smallest_diagonal;
    for (; band + 1 < bands && roots[row] * roots[row] >= top; ++band) top *= band_ratio;
    regions[row] = bands * components[row] + band;
    atomic_raise(used + regions[row], 1);
  }
};

}  // namespace vpgcr

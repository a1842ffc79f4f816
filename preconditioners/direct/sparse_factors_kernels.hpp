#pragma once

#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

/// What is factored of the scaled matrix: the whole or its upper triangle, with every diagonal entry. With
/// `indices` null, only the rows' lengths.
template <class T>
struct CopyToFactor {
  CsrRef<Wide<T>> a;
  const double* factors;
  bool is_upper_triangle;
  double shift;
  Index* offsets;
  Index* indices;
  T* values;

  VPGCR_HD Wide<T> shifted_diagonal(Index row) const {
    if (factors[row] == 0) return from_parts<Wide<T>>(1);
    const Wide<T> diagonal = factors[row] * a.at(row, row) * factors[row];
    // A saddle point's pivots are negative there.
    return is_zero(diagonal) ? from_parts<Wide<T>>(-shift) : (1 + shift) * diagonal;
  }

  VPGCR_HD void operator()(Index row) const {
    Index next = indices ? offsets[row] : 0;
    const auto put = [&](Index column, Wide<T> value) {
      if (indices) {
        indices[next] = column;
        values[next] = convert<T>(value);
      }
      ++next;
    };
    Index e = a.begin(row);
    for (; e < a.end(row) && a.indices[e] <= row; ++e) {
      if (!is_upper_triangle && a.indices[e] < row)
        put(a.indices[e], factors[row] * a.values[e] * factors[a.indices[e]]);
    }
    put(row, shifted_diagonal(row));
    for (; e < a.end(row); ++e) put(a.indices[e], factors[row] * a.values[e] * factors[a.indices[e]]);
    if (!indices) offsets[row] = next;
  }
};

/// Old factors work on vectors in their own scaling. Returns the most by which a row's has changed.
template <class T>
struct RescaleToOld {
  const double* old_factors;
  const double* factors;
  T* weights;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    const double ratio = old_factors[row] == factors[row] ? 1 : old_factors[row] / factors[row];
    weights[row] = convert<T>(ratio);
    return {larger(ratio, 1 / ratio)};
  }
};

}  // namespace vpgcr

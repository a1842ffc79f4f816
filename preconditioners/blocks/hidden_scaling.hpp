#pragma once

#include "matrices/analysis.hpp"

namespace vpgcr {

/// Makes a matrix symmetric.
template <class W>
struct HiddenScaling {
  Buffer<W> factors{};  ///< Empty if there is no such scaling.
  bool of_columns = false;

  explicit operator bool() const { return !factors.empty(); }
};

/// Sets `scaled`, which may be `a`, if it finds one. If the rows will do, so will the columns. Those are
/// taken where they bring out a Laplacian, and `may_scale_columns`.
template <class W>
HiddenScaling<W> symmetrise(Context& context, const MeasuredMatrix<W>& a, bool may_scale_columns,
                            MeasuredMatrix<W>& scaled);

}  // namespace vpgcr

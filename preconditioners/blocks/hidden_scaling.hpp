#pragma once

#include "matrices/analysis.hpp"

namespace vpgcr {

/// diag(rows) A diag(columns) is symmetric. Empty factors are ones.
template <class W>
struct HiddenScaling {
  Buffer<W> rows{};
  Buffer<W> columns{};

  explicit operator bool() const { return !rows.empty() || !columns.empty(); }
};

/// diag(rows) A diag(columns). Null factors are ones.
template <class W>
MeasuredMatrix<W> scaled_by(Context& context, const MeasuredMatrix<W>& a, const W* rows, const W* columns);

/// Scales the rows. Sets `scaled`, which may be `a`, only if that makes it symmetric.
template <class W>
HiddenScaling<W> symmetrise_rows(Context& context, const MeasuredMatrix<W>& a, MeasuredMatrix<W>& scaled);

/// The same, but of all the scalings that would do, it takes one under which `gradient` is that of a
/// staggered grid, or without a gradient one that brings out a Laplacian.
template <class W>
HiddenScaling<W> symmetrise(Context& context, const MeasuredMatrix<W>& a, const Csr<double>* gradient,
                            MeasuredMatrix<W>& scaled);

}  // namespace vpgcr

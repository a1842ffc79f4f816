#pragma once

#include "backend/scalar.hpp"

namespace vpgcr {

/// Turns M B e_j into the vector (-M B e_j, e_j).
template <class W>
struct CompleteResponse {
  const Index* member;
  W* response;
  VPGCR_HD void operator()(Index row) const {
    response[row] = row == *member ? from_parts<W>(1) : -response[row];
  }
};

/// v = S^-1 (g - C y), where g is the border's part of r.
template <class W>
struct SolveBorder {
  const W* inverse;  ///< Column after column.
  const Index* members;
  Index size;
  const W* r;
  const W* product;
  W* values;
  VPGCR_HD void operator()(Index i) const {
    W sum{};
    for (Index j = 0; j < size; ++j) sum += inverse[j * size + i] * (r[members[j]] - product[j]);
    values[i] = sum;
  }
};

/// z -= Z v
template <class W>
struct SubtractResponses {
  const W* responses;
  const Index* coupled;
  Index count;
  std::int64_t rows;
  const W* values;
  W* z;
  VPGCR_HD void operator()(Index row) const {
    W sum = z[row];
    for (Index j = 0; j < count; ++j) sum -= values[coupled[j]] * responses[j * rows + row];
    z[row] = sum;
  }
};

}  // namespace vpgcr

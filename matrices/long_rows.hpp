#pragma once

// A circuit's row may have 1e5 entries. One thread of a GPU walks those in the time of a whole solve, so a
// kernel that only needs a row's size or its neighbours takes a sample.

#include "backend/csr_view.hpp"

namespace vpgcr {

inline constexpr Index longest_walked_row = 4096;

/// From one entry of the sample to the next. 1 for a row of a mesh.
VPGCR_HD Index sampling_stride(const PatternRef& a, Index row) {
  return 1 + a.length(row) / longest_walked_row;
}

}  // namespace vpgcr

#pragma once

// A circuit's row may have 1e5 entries. One thread of a GPU walks those in the time of a whole solve, so a
// kernel that only needs a row's size or its neighbours takes a sample.

#include "backend/csr_view.hpp"

namespace vpgcr {

inline constexpr Index longest_walked_row = 4096;
/// Enough where a rough size will do, or where the other rows have the same entries.
inline constexpr Index few_samples = 256;

/// From one entry of the sample to the next. 1 for a row of a mesh.
VPGCR_HD Index sampling_stride(const PatternRef& a, Index row, Index samples = longest_walked_row) {
  return a.length(row) < longest_walked_row ? 1 : 1 + a.length(row) / samples;
}

}  // namespace vpgcr

#pragma once

#include <cstdint>
#include <limits>

namespace vpgcr {

using Index = std::int32_t;

/// The most rows or columns, and the most stored entries, of any matrix.
inline constexpr Index max_rows = 500'000'000;
inline constexpr Index max_entries = std::numeric_limits<Index>::max() - 1;

}  // namespace vpgcr

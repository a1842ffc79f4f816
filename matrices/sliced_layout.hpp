#pragma once

#include <memory>

#include "matrices/csr.hpp"
#include "matrices/slicing_kernels.hpp"

namespace vpgcr {

/// Where a sliced matrix keeps each entry. backend/sliced_view.hpp describes the format.
struct SlicedLayout {
  Index rows = 0;
  Index windows = 0;
  int lane_bits = 0;
  Index longest_sliced = 0;
  Buffer<std::uint8_t> row_order;
  Buffer<Index> slice_offsets;
  Buffer<std::uint16_t> segments;
  Buffer<std::uint16_t> columns;
  Buffer<Index> wide_offsets;
  Buffer<std::uint16_t> wide_columns;
  /// The rows that are far longer than the rest. Slicing them would pad 31 others to their length.
  Buffer<Index> long_rows;
  PatternPtr long_row_pattern;
  Index parts_of_a_long_row = 0;

  static std::shared_ptr<const SlicedLayout> of(Context& context, const Pattern& pattern);

  [[nodiscard]] Index lanes() const { return windows * window_lanes; }
  [[nodiscard]] LayoutRef ref() const {
    return {rows,
            windows,
            lane_bits,
            row_order.data(),
            slice_offsets.data(),
            segments.data(),
            columns.data(),
            wide_offsets.data(),
            wide_columns.data()};
  }
};

/// How many of a lane's items lie side by side. The CPU's vector unit wants those of different lanes.
template <class Item>
int load_width_for(const Context& context) {
  return context.on_gpu() ? gpu_load_width<Item> : 1;
}

}  // namespace vpgcr

#include "matrices/sliced_layout.hpp"

#include <algorithm>

#include "matrices/slice_plan.hpp"

namespace vpgcr {
namespace {

/// On the GPU, rows are shared among lanes while they are long, or too few to fill the card.
int choose_lane_bits(const Context& context, Index rows, Index mean_length) {
  constexpr std::int64_t lanes_to_fill_card = 100'000;
  int bits = 0;
  while (context.on_gpu() && (1 << bits) < slice_lanes) {
    const Index each = mean_length >> bits;
    const bool too_few = (std::int64_t{rows} << bits) < lanes_to_fill_card;
    if (each <= (too_few ? 6 : 48)) break;
    ++bits;
  }
  return bits;
}

SliceTotals plan_slices(Context& context, const SlicePlan& plan) {
  context.stop.checkpoint();
#ifdef VPGCR_WITH_CUDA
  if (context.on_gpu()) return cuda::plan_slices(context, plan);
#endif
  return cpu::plan_slices(context, plan);
}

void set_long_rows_apart(Context& context, const Pattern& pattern, SlicedLayout& layout) {
  constexpr Index entries_of_a_part = 32;
  constexpr Index most_parts = 4096;
  layout.long_rows = rows_longer_than(context, pattern, layout.longest_sliced);
  const Selection selection{layout.long_rows.count(), layout.long_rows.data(), pattern.columns, nullptr};
  layout.long_row_pattern = extraction(context, pattern, selection).pattern;
  const Index mean_length = layout.long_row_pattern->entries() / layout.long_rows.count();
  layout.parts_of_a_long_row = std::min(mean_length / entries_of_a_part, most_parts);
}

Index longest_sliced_row(Index rows, Index mean_length, int lane_bits) {
  constexpr Index entries_of_a_lane = 512;
  // As a border has. Their mean says nothing, and their slices would leave most threads idle.
  constexpr Index few_rows = 1024;
  constexpr Index longest_of_few = 2048;
  return rows <= few_rows ? longest_of_few : std::max(entries_of_a_lane << lane_bits, 16 * mean_length);
}

SlicedLayout build(Context& context, const Pattern& pattern) {
  SlicedLayout layout;
  const Index mean_length = pattern.entries() / std::max(pattern.rows, 1);
  layout.rows = pattern.rows;
  layout.lane_bits = choose_lane_bits(context, pattern.rows, mean_length);
  layout.longest_sliced = longest_sliced_row(pattern.rows, mean_length, layout.lane_bits);
  const int window_rows = window_lanes >> layout.lane_bits;
  layout.windows = std::max(1, (pattern.rows + window_rows - 1) / window_rows);
  const Index slices = layout.windows * window_slices;
  const SlicedRows rows{pattern.ref(), layout.longest_sliced};

  layout.row_order = {context, std::size_t{1} * layout.windows * window_rows};
  layout.slice_offsets = Buffer<Index>(context, slices + 1);
  layout.wide_offsets = Buffer<Index>(context, slices + 1);
  layout.segments = {context, std::size_t{slice_segments} * slices};
  const auto [width, wide_width, long_rows] =
      plan_slices(context, {rows, layout.windows, layout.lane_bits, layout.row_order.data(),
                            layout.segments.data(), layout.slice_offsets.data(), layout.wide_offsets.data()});
  context.exclusive_scan(layout.slice_offsets.data(), slices + 1);
  if (wide_width > 0) context.exclusive_scan(layout.wide_offsets.data(), slices + 1);
  layout.columns = {context, static_cast<std::size_t>(slice_lanes * width)};
  layout.wide_columns = {context, static_cast<std::size_t>(slice_lanes * wide_width)};
  launch(context, layout.lanes(),
         StoreColumns{rows, layout.ref(), load_width_for<std::uint16_t>(context), layout.columns.data(),
                      layout.wide_columns.data()});
  if (long_rows > 0) set_long_rows_apart(context, pattern, layout);
  return layout;
}

}  // namespace

std::shared_ptr<const SlicedLayout> SlicedLayout::of(Context& context, const Pattern& pattern) {
  const auto phase = context.phase("storage");
  if (!pattern.sliced) pattern.sliced = std::make_shared<const SlicedLayout>(build(context, pattern));
  return pattern.sliced;
}

}  // namespace vpgcr

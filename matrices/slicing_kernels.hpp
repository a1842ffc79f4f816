#pragma once

// Kernels that convert compressed sparse rows to the sliced storage of sliced_view.hpp.

#include "backend/csr_view.hpp"
#include "backend/sliced_view.hpp"

namespace vpgcr {

/// The rows as the slices hold them: one that is too long counts as empty.
struct SlicedRows {
  PatternRef a;
  Index longest_sliced;
  VPGCR_HD Index length(Index row) const {
    return row < a.rows && a.length(row) <= longest_sliced ? a.length(row) : 0;
  }
};

struct SlicedLengths {
  SlicedRows rows;
  Index* lengths;
  VPGCR_HD void operator()(Index row) const { lengths[row] = rows.length(row); }
};

/// Longest first, and otherwise as they were.
struct OrderWindow {
  const Index* lengths;
  int window_rows;
  std::uint8_t* row_order;
  VPGCR_HD void operator()(Index row) const {
    const int own = row & (window_rows - 1);
    const Index* window = lengths + (row - own);
    const Index length = window[own];
    int place = 0;
    for (int other = 0; other < own; ++other) place += window[other] >= length;
    for (int other = own; other < window_rows; ++other) place += window[other] > length;
    row_order[row - own + place] = static_cast<std::uint8_t>(own);
  }
};

/// One lane's share of its row.
struct LaneEntries {
  Index slice;
  int lane;
  int width;
  int lanes;
  Index row;
  Index first;
  Index end;

  VPGCR_HD LaneEntries(const SlicedRows& rows, const LayoutRef& layout, Index index)
      : slice(index / slice_lanes),
        lane(index % slice_lanes),
        width(layout.width(slice)),
        lanes(1 << layout.lane_bits),
        row(layout.row_of(slice, lane)),
        first(row < layout.rows ? rows.a.begin(row) : 0),
        end(first + rows.length(row)) {
    first += lane & (lanes - 1);
  }
  /// The k-th entry, or -1 for padding.
  VPGCR_HD Index entry(int k) const { return k * lanes < end - first ? first + k * lanes : -1; }
};

/// Returns what the slot held, after storing `value` there if that was 0.
VPGCR_HD Index claim(Index* slot, Index value) {
#ifdef __CUDA_ARCH__
  const Index held = __ldcg(slot);
  return held != 0 ? held : atomicCAS(slot, 0, value);
#else
  // The lanes of a slice are on one thread. The atomic keeps the compiler from running them side by side.
  const Index held = __atomic_load_n(slot, __ATOMIC_RELAXED);
  if (held == 0) __atomic_store_n(slot, value, __ATOMIC_RELAXED);
  return held;
#endif
}

/// A slice has one slot more than it may have segments, so that an overflow shows.
inline constexpr int segment_slots = slice_segments + 1;

/// Each lane enters the segments that it touches, plus one, in its slice's slots, which start as zeros.
struct CollectSegments {
  SlicedRows rows;
  LayoutRef layout;
  Index* all_slots;
  VPGCR_HD void operator()(Index index) const {
    const Index row = layout.row_of(index / slice_lanes, index % slice_lanes);
    Index* slots = all_slots + std::size_t{segment_slots} * (index / slice_lanes);
    const int lanes = 1 << layout.lane_bits;
    for (Index k = index & (lanes - 1), length = rows.length(row), previous = 0; k < length; k += lanes) {
      const Index entered = (rows.a.indices[rows.a.begin(row) + k] >> segment_bits) + 1;
      for (int s = 0; s < segment_slots && entered != previous; ++s) {
        const Index held = claim(slots + s, entered);
        if (held == 0 || held == entered) break;
      }
      previous = entered;
    }
  }
};

/// Sorts the segments, since the order in which they were entered depends on timing.
struct DescribeSlice {
  SlicedRows rows;
  LayoutRef layout;
  const Index* all_slots;
  Index* widths;
  Index* wide_widths;
  std::uint16_t* all_segments;
  VPGCR_HD void operator()(Index slice) const {
    const Index* slots = all_slots + std::size_t{segment_slots} * slice;
    std::uint16_t* segments = all_segments + std::size_t{slice_segments} * slice;
    int count = 0;
    bool wide = slots[slice_segments] != 0;
    for (; count < slice_segments && slots[count] != 0; ++count) wide |= slots[count] > wide_slice_mark;
    for (int s = 0; s < slice_segments; ++s) segments[s] = wide ? wide_slice_mark : 0;
    for (int s = 0; s < count && !wide; ++s) {
      int rank = 0;
      for (int other = 0; other < count; ++other) rank += slots[other] < slots[s];
      segments[rank] = static_cast<std::uint16_t>(slots[s] - 1);
    }
    const int lanes = 1 << layout.lane_bits;
    widths[slice] = (rows.length(layout.row_of(slice, 0)) + lanes - 1) / lanes;
    wide_widths[slice] = wide ? widths[slice] : 0;
  }
};

struct StoreColumns {
  SlicedRows rows;
  LayoutRef layout;
  int load_width;
  std::uint16_t* columns;
  std::uint16_t* wide_columns;
  VPGCR_HD void operator()(Index index) const {
    const LaneEntries lane(rows, layout, index);
    const std::uint16_t* segments = layout.segments_of(lane.slice);
    const bool wide = segments[0] == wide_slice_mark;
    // Padding repeats a column that is in the cache anyway.
    Index column = wide ? 0 : segments[0] << segment_bits;
    for (int k = 0, s = 0; k < lane.width; ++k) {
      if (lane.entry(k) >= 0) column = rows.a.indices[lane.entry(k)];
      const int place = slice_position(k, lane.lane, lane.width, load_width);
      if (wide) {
        wide_columns[layout.wide_start(lane.slice) + place] = static_cast<std::uint16_t>(column >> 16);
      } else {
        while (segments[s] != column >> segment_bits) ++s;
      }
      columns[layout.start(lane.slice) + place] =
          static_cast<std::uint16_t>(wide ? column : s << segment_bits | (column & segment_mask));
    }
  }
};

/// diag(left) A diag(right), its diagonal times `diagonal_factor`. Null factors are ones.
template <class V>
struct ScaledCsr {
  CsrRef<V> a;
  const double* left = nullptr;
  const double* right = nullptr;
  double diagonal_factor = 1;
  VPGCR_HD V value(Index row, Index entry) const {
    const Index column = a.indices[entry];
    V scaled = left ? left[row] * a.values[entry] : a.values[entry];
    if (right) scaled = right[column] * scaled;
    return column == row ? diagonal_factor * scaled : scaled;
  }
};

template <class V>
struct ApplyScaling {
  ScaledCsr<V> scaled;
  V* values;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = scaled.a.begin(row); e < scaled.a.end(row); ++e) values[e] = scaled.value(row, e);
  }
};

/// Gives each row the power of two that brings its entries to the top of FP16's range.
/// Returns the largest of these, and the reciprocal of the smallest.
template <class V>
struct HalfRowScales {
  static constexpr bool walks_rows = true;
  ScaledCsr<V> scaled;
  float* row_scales;
  VPGCR_HD Maxima<2> operator()(Index row) const {
    double largest = 0;
    for (Index e = scaled.a.begin(row); e < scaled.a.end(row); ++e) {
      const V value = scaled.value(row, e);
      largest = larger(largest, larger(fabs(real_part(value)), fabs(imaginary_part(value))));
    }
    const double bounded = smaller(larger(largest, 0x1p-100), 0x1p120);
    const double scale = same_bits<double>(same_bits<std::uint64_t>(bounded) & 0x7FF0000000000000U) * 0x1p-14;
    row_scales[row] = static_cast<float>(scale);
    return {scale, largest > 0 ? 1 / scale : 0};
  }
};

/// 2^`spread_bits` calls share a lane, which lets neighbouring GPU threads read and write neighbouring
/// entries.
template <class V, class Stored>
struct StoreValues {
  SlicedRows rows;
  LayoutRef layout;
  int load_width;
  int spread_bits;
  ScaledCsr<V> scaled;
  double scale;
  const float* row_scales;
  Stored* values;
  VPGCR_HD void operator()(Index index) const {
    const LaneEntries lane(rows, layout, index >> spread_bits);
    const int spread = 1 << spread_bits;
    const double factor = 1 / (row_scales && lane.row < layout.rows ? row_scales[lane.row] : scale);
    Stored* slice_values = values + layout.start(lane.slice);
    for (int k = index & (spread - 1); k < lane.width; k += spread) {
      const Index entry = lane.entry(k);
      slice_values[slice_position(k, lane.lane, lane.width, load_width)] =
          entry < 0 ? Stored{} : encode<Stored>(factor * scaled.value(lane.row, entry));
    }
  }
};

/// The diagonal that gives the rounded matrix the row sums that the unscaled one had.
template <class V, class Stored>
struct RestoreRowSums {
  static constexpr bool walks_rows = true;
  SlicedRows rows;
  ScaledCsr<V> scaled;
  double scale;
  const float* row_scales;
  Like<V, float>* diagonal;
  VPGCR_HD void operator()(Index row) const {
    const double own_scale = row_scales ? row_scales[row] : scale;
    V lost{};
    for (Index e = rows.a.begin(row), end = e + rows.length(row); e < end; ++e) {
      const V exact = scaled.value(row, e);
      const V rounded = own_scale * convert<V>(decode(encode<Stored>((1 / own_scale) * exact)));
      if (!is_zero(exact)) lost += (exact - rounded) / scaled.right[rows.a.indices[e]];
    }
    diagonal[row] = convert<Like<V, float>>(scaled.right[row] * lost);
  }
};

struct FlagLongRows {
  SlicedRows rows;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = rows.a.length(row) > rows.longest_sliced; }
};

inline constexpr int long_row_parts = 512;

template <class V, class T>
struct CopyLongRows {
  ScaledCsr<V> scaled;
  const Index* rows;
  const Index* offsets;
  T* values;
  VPGCR_HD void operator()(Index part) const {
    const Index i = part / long_row_parts;
    const Index begin = scaled.a.begin(rows[i]);
    for (Index k = part % long_row_parts; k < offsets[i + 1] - offsets[i]; k += long_row_parts) {
      values[offsets[i] + k] = convert<T>(scaled.value(rows[i], begin + k));
    }
  }
};

template <class T>
struct MultiplyLongRowPart {
  static constexpr bool heavy = true;
  CsrRef<T> rows;
  const T* x;
  T* parts;
  VPGCR_HD void operator()(Index i) const {
    const Index row = i / long_row_parts;
    const auto bound = [&](std::int64_t part) {
      return rows.begin(row) + part * rows.length(row) / long_row_parts;
    };
    T sum{};
    for (auto e = bound(i % long_row_parts), end = bound(i % long_row_parts + 1); e < end; ++e) {
      sum += rows.values[e] * x[rows.indices[e]];
    }
    parts[i] = sum;
  }
};

template <class T>
struct SumLongRowParts {
  const T* parts;
  const Index* rows;
  T* sums;
  VPGCR_HD void operator()(Index i) const {
    T sum{};
    for (int part = 0; part < long_row_parts; ++part) sum += parts[i * long_row_parts + part];
    sums[rows[i]] = sum;
  }
};

}  // namespace vpgcr

#pragma once

// Kernels that convert compressed sparse rows to the sliced storage of sliced_view.hpp.

#include "backend/csr_view.hpp"
#include "backend/lanes.hpp"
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

// Each long row is cut into `parts`.

template <class V, class T>
struct CopyLongRows {
  ScaledCsr<V> scaled;
  const Index* rows;
  const Index* offsets;
  Index parts;
  T* values;
  VPGCR_HD void operator()(Index part) const {
    const Index i = part / parts;
    const Index begin = scaled.a.begin(rows[i]);
    for (Index k = part % parts; k < offsets[i + 1] - offsets[i]; k += parts) {
      values[offsets[i] + k] = convert<T>(scaled.value(rows[i], begin + k));
    }
  }
};

template <class T>
struct MultiplyLongRowPart {
  static constexpr bool heavy = true;
  CsrRef<T> rows;
  Index parts;
  const T* x;
  T* products;
  VPGCR_HD void operator()(Index i) const {
    const Index row = i / parts;
    const Index each = rows.length(row) / parts + 1;
    const Index first = i % parts * each;
    T sum{};
    for (Index k = first, end = smaller(first + each, rows.length(row)); k < end; ++k)
      sum += rows.values[rows.begin(row) + k] * x[rows.indices[rows.begin(row) + k]];
    products[i] = sum;
  }
};

/// `Lanes` share a row.
template <class T>
struct SumLongRowParts {
  const T* products;
  Index parts;
  const Index* rows;
  T* sums;
  VPGCR_HD void operator()(Index index) const {
    const Index i = index / Lanes::count;
    T own{};
    for (Index part = Lanes::own(); part < parts; part += Lanes::count) own += products[i * parts + part];
    const T sum = from_parts<T>(Lanes::sum(real_part(own)), Lanes::sum(imaginary_part(own)));
    if (Lanes::leads()) sums[rows[i]] = sum;
  }
};

}  // namespace vpgcr

#pragma once

// Kernels that build and rearrange compressed sparse rows.

#include "backend/csr_view.hpp"
#include "backend/sums.hpp"

namespace vpgcr {

struct LongestRow {
  const Index* offsets;
  VPGCR_HD Maxima<1> operator()(Index row) const {
    return {static_cast<double>(offsets[row + 1] - offsets[row])};
  }
};

struct FlagLongRows {
  PatternRef a;
  Index longest_short_row;
  Index* flags;
  VPGCR_HD void operator()(Index row) const { flags[row] = a.length(row) > longest_short_row; }
};

/// Given the scan of 0/1 flags, lists the flagged items, and gives each its place in the list or -1.
struct ListFlagged {
  const Index* scanned;
  Index* list;
  Index* places;
  VPGCR_HD void operator()(Index i) const {
    const bool flagged = scanned[i + 1] > scanned[i];
    places[i] = flagged ? scanned[i] : -1;
    if (flagged) list[scanned[i]] = i;
  }
};

struct InvertOrder {
  const Index* order;
  Index* places;
  VPGCR_HD void operator()(Index i) const { places[order[i]] = i; }
};

struct RowOfEachEntry {
  PatternRef a;
  Index* rows;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) rows[e] = row;
  }
};

/// A part of a matrix. A null pointer selects everything.
struct Selection {
  Index row_count;
  const Index* rows;  ///< The source of each row of the result, or -1 for an empty one.
  Index column_count;
  const Index* new_columns;            ///< The place of each column in the result, or -1.
  const std::uint8_t* keep = nullptr;  ///< For each entry.
  bool only_renumbers = false;         ///< No new column is -1.

  [[nodiscard]] bool takes_whole_rows() const { return !keep && (!new_columns || only_renumbers); }
};

struct LengthsOfWholeRows {
  PatternRef a;
  const Index* rows;
  Index* lengths;
  VPGCR_HD void operator()(Index i) const {
    const Index row = rows ? rows[i] : i;
    lengths[i] = row < 0 ? 0 : a.length(row);
  }
};

/// One call for each entry of the result, so that no row is too long.
struct FillWholeRows {
  PatternRef a;
  Selection selection;
  const Index* offsets;
  Index* indices;
  Index* sources;
  VPGCR_HD void operator()(Index entry) const {
    Index i = 0;
    for (Index count = selection.row_count; count > 1; count -= count / 2)
      i += offsets[i + count / 2] <= entry ? count / 2 : 0;
    const Index e = a.begin(selection.rows ? selection.rows[i] : i) + (entry - offsets[i]);
    indices[entry] = selection.new_columns ? selection.new_columns[a.indices[e]] : a.indices[e];
    sources[entry] = e;
  }
};

/// With `indices` null, writes each row's length to `offsets`; else fills the rows in.
struct ExtractRows {
  PatternRef a;
  Selection selection;
  Index* offsets;
  Index* indices;
  Index* sources;
  VPGCR_HD void operator()(Index i) const {
    const Index row = selection.rows ? selection.rows[i] : i;
    Index next = indices ? offsets[i] : 0;
    for (Index e = row < 0 ? 0 : a.begin(row), end = row < 0 ? 0 : a.end(row); e < end; ++e) {
      const Index column = selection.new_columns ? selection.new_columns[a.indices[e]] : a.indices[e];
      if (column < 0 || (selection.keep && !selection.keep[e])) continue;
      if (indices) {
        indices[next] = column;
        sources[next] = e;
      }
      ++next;
    }
    if (!indices) offsets[i] = next;
  }
};

/// A stable sort by counting, for short rows.
struct SortShortRows {
  PatternRef a;
  Index* indices;
  Index* sources;
  VPGCR_HD void operator()(Index row) const {
    const Index begin = a.begin(row);
    const Index end = a.end(row);
    for (Index e = begin; e < end; ++e) {
      const Index column = a.indices[e];
      Index place = begin;
      for (Index other = begin; other < end; ++other) place += a.indices[other] < column + (other < e);
      indices[place] = column;
      sources[place] = e;
    }
  }
};

template <class V>
struct FlagNonZeros {
  const V* values;
  double negligible;
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index e) const { keep[e] = magnitude(values[e]) > negligible; }
};

/// Drops the couplings between two rows that are both longer than `longest`.
struct FlagOutsideDenseBlocks {
  PatternRef a;
  Index longest;
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e)
      keep[e] = a.length(row) <= longest || a.indices[e] == row || a.length(a.indices[e]) <= longest;
  }
};

/// The multiplications that A B takes.
struct CountProductTerms {
  static constexpr bool walks_rows = true;
  PatternRef a;
  PatternRef b;
  VPGCR_HD Sums<double, 1> operator()(Index row) const {
    std::int64_t terms = 0;
    for (Index e = a.begin(row), end = a.end(row); e < end; ++e) terms += b.length(a.indices[e]);
    return {static_cast<double>(terms)};
  }
};

/// Row by row, the entries of `left` and then those of `right`. With `indices` null, only the lengths.
template <class V>
struct JoinRows {
  CsrRef<V> left;
  CsrRef<V> right;
  Index right_column_shift;
  Index* offsets;
  Index* indices;
  V* values;
  VPGCR_HD void operator()(Index row) const {
    if (!indices) {
      offsets[row] = left.length(row) + right.length(row);
      return;
    }
    Index next = offsets[row];
    for (Index e = left.begin(row); e < left.end(row); ++e, ++next) {
      indices[next] = left.indices[e];
      values[next] = left.values[e];
    }
    for (Index e = right.begin(row); e < right.end(row); ++e, ++next) {
      indices[next] = right.indices[e] + right_column_shift;
      values[next] = right.values[e];
    }
  }
};

struct ShiftIndices {
  Index* out;
  const Index* in;
  Index shift;
  VPGCR_HD void operator()(Index i) const { out[i] = in[i] + shift; }
};

/// The first entry above the diagonal and the first below. Rows must be sorted.
struct FindTriangles {
  PatternRef a;
  VPGCR_HD Maxima<2> operator()(Index row) const {
    if (a.length(row) == 0) return {};
    return {flag_index(a.indices[a.end(row) - 1] > row, a.end(row) - 1),
            flag_index(a.indices[a.begin(row)] < row, a.begin(row))};
  }
};

/// Keeps the entries whose column ranks below (-1) or above (+1) their row. Null ranks are the indices.
struct FlagTriangle {
  PatternRef a;
  const Index* ranks;
  int side;
  std::uint8_t* keep;
  VPGCR_HD void operator()(Index row) const {
    for (Index e = a.begin(row); e < a.end(row); ++e) {
      const Index step = ranks ? ranks[a.indices[e]] - ranks[row] : a.indices[e] - row;
      keep[e] = step * side > 0;
    }
  }
};

}  // namespace vpgcr

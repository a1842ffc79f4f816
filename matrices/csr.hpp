#pragma once

// Compressed sparse rows in a back end's memory: the form that set-up works on, always in FP64.

#include <memory>

#include "backend/buffer.hpp"
#include "backend/vectors.hpp"
#include "matrices/csr_kernels.hpp"

namespace vpgcr {

struct SlicedLayout;

struct Pattern {
  Index rows = 0;
  Index columns = 0;
  Buffer<Index> offsets{};
  Buffer<Index> indices{};
  /// Lets the sliced matrices of one pattern share their columns, whatever their precision.
  mutable std::shared_ptr<const SlicedLayout> sliced{};

  [[nodiscard]] Index entries() const { return indices.count(); }
  [[nodiscard]] PatternRef ref() const { return {rows, columns, offsets.data(), indices.data()}; }
};

using PatternPtr = std::shared_ptr<const Pattern>;

/// Rows are sorted and have no repeats, unless a function says otherwise.
template <class V>
struct Csr {
  PatternPtr pattern{};
  Buffer<V> values{};

  explicit operator bool() const { return pattern != nullptr; }
  [[nodiscard]] Index rows() const { return pattern->rows; }
  [[nodiscard]] Index columns() const { return pattern->columns; }
  [[nodiscard]] Index entries() const { return pattern->entries(); }
  [[nodiscard]] CsrRef<V> ref() const { return {pattern->ref(), values.data()}; }
  [[nodiscard]] Csr clone() const { return {pattern, values.clone()}; }
};

/// A new pattern, and for each of its entries the entry of the old one that it came from.
struct Rearrangement {
  PatternPtr pattern;
  Buffer<Index> sources;

  template <class V>
  [[nodiscard]] Csr<V> of(Context& context, const Csr<V>& a) const {
    return {pattern, gathered(context, a.values.data(), sources)};
  }
};

/// Turns counts, with one spare slot at their end, into offsets. Returns the total.
Index scan_counts(Context& context, Buffer<Index>& counts);

/// A pattern with room for the row lengths. `allocate_entries` follows once they are written.
std::shared_ptr<Pattern> start_pattern(Context& context, Index rows, Index columns);
void allocate_entries(Context& context, Pattern& pattern);

struct Subset {
  Buffer<Index> members;
  Buffer<Index> places;  ///< Each item's place among the members, or -1.
};

/// `flags` are 0 or 1, with one spare slot at their end.
Subset flagged_subset(Context& context, Buffer<Index> flags);

struct Groups {
  Buffer<Index> offsets;
  Buffer<Index> members;  ///< Ascending within each group.
};

Groups group_by(Context& context, const Buffer<Index>& keys, Index key_count);
Buffer<Index> inverse_order(Context& context, const Buffer<Index>& order);
Buffer<Index> row_of_each_entry(Context& context, const Pattern& pattern);
Index longest_row(Context& context, const Pattern& pattern);
Buffer<Index> rows_longer_than(Context& context, const Pattern& pattern, Index length);

/// The rows of `pattern` need not be sorted.
Rearrangement transposition(Context& context, const Pattern& pattern);
Rearrangement sorting(Context& context, const Pattern& pattern);
/// Leaves the rows unsorted, unless the selection keeps the columns in order.
Rearrangement extraction(Context& context, const Pattern& pattern, const Selection& selection);
Rearrangement sorted_extraction(Context& context, const Pattern& pattern, const Selection& selection);
PatternPtr product_pattern(Context& context, const Pattern& a, const Pattern& b);
/// The multiplications that A B would take, found in one pass over A.
double product_terms(Context& context, const Pattern& a, const Pattern& b);
/// Each copy below the one before, and `shift` columns to its right.
PatternPtr stacked_copies(Context& context, const Pattern& pattern, int copies, Index shift);

template <class V>
Csr<V> transpose(Context& context, const Csr<V>& a) {
  return transposition(context, *a.pattern).of(context, a);
}

template <class V>
Csr<V> extract(Context& context, const Csr<V>& a, const Selection& selection) {
  return extraction(context, *a.pattern, selection).of(context, a);
}

template <class V>
Csr<V> keep_entries(Context& context, const Csr<V>& a, const Buffer<std::uint8_t>& keep) {
  return extract(context, a, {a.rows(), nullptr, a.columns(), nullptr, keep.data()});
}

template <class V>
Csr<V> drop_zeros(Context& context, const Csr<V>& a, double negligible = 0);

/// Each row of `left`, followed by that of `right` with `shift` added to its columns.
template <class V>
Csr<V> join_rows(Context& context, const Csr<V>& left, const Csr<V>& right, Index shift);

/// The rows of `first`, and below them those of `second` with `shift` added to their columns.
template <class V>
Csr<V> stack(Context& context, const Csr<V>& first, const Csr<V>& second, Index shift);

/// A B. A `pattern` that is known from the same product on other values saves half of the work.
template <class VA, class VB>
Csr<decltype(VA{} * VB{})> multiply(Context& context, const Csr<VA>& a, const Csr<VB>& b,
                                    PatternPtr pattern = nullptr);

}  // namespace vpgcr

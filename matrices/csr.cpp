#include "matrices/csr.hpp"

#include <fmt/format.h>

#include "backend/cpu/sparse_product.hpp"
#include "backend/cuda/product_values.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr {
namespace {

void require_indexable(double entries) {
  if (entries <= max_entries) return;
  throw Error(
      ErrorCode::out_of_memory,
      fmt::format("set-up needs a matrix of {:.0f} entries, and the limit is {}", entries, max_entries));
}

Rearrangement compose(Context& context, const Rearrangement& first, const Rearrangement& second) {
  return {second.pattern, gathered(context, first.sources.data(), second.sources)};
}

void place_rows(Context& context, const Pattern& block, Pattern& whole, Index row, Index column,
                Index entry) {
  launch(context, block.rows + 1, ShiftIndices{whole.offsets.data() + row, block.offsets.data(), entry});
  launch(context, block.entries(), ShiftIndices{whole.indices.data() + entry, block.indices.data(), column});
}

}  // namespace

Index scan_counts(Context& context, Buffer<Index>& counts) {
  const double total = context.scan_to_total(counts.data(), counts.count() - 1);
  require_indexable(total);
  return static_cast<Index>(total);
}

std::shared_ptr<Pattern> start_pattern(Context& context, Index rows, Index columns) {
  return std::make_shared<Pattern>(Pattern{rows, columns, Buffer<Index>(context, rows + 1)});
}

void allocate_entries(Context& context, Pattern& pattern) {
  pattern.indices = Buffer<Index>(context, scan_counts(context, pattern.offsets));
}

Subset flagged_subset(Context& context, Buffer<Index> flags) {
  const Index count = flags.count() - 1;
  Subset subset{{context, static_cast<std::size_t>(scan_counts(context, flags))},
                {context, flags.size() - 1}};
  launch(context, count, ListFlagged{flags.data(), subset.members.data(), subset.places.data()});
  return subset;
}

Groups group_by(Context& context, const Buffer<Index>& keys, Index key_count) {
  Groups groups{Buffer<Index>(context, key_count + 1), Buffer<Index>(context, keys.size())};
  context.group(keys.data(), keys.count(), key_count, groups.offsets.data(), groups.members.data());
  return groups;
}

Buffer<Index> inverse_order(Context& context, const Buffer<Index>& order) {
  Buffer<Index> places(context, order.size());
  launch(context, order.count(), InvertOrder{order.data(), places.data()});
  return places;
}

Buffer<Index> row_of_each_entry(Context& context, const Pattern& pattern) {
  Buffer<Index> rows(context, pattern.entries());
  launch(context, pattern.rows, RowOfEachEntry{pattern.ref(), rows.data()});
  return rows;
}

Index longest_row(Context& context, const Pattern& pattern) {
  return static_cast<Index>(measure(context, pattern.rows, LongestRow{pattern.offsets.data()})[0]);
}

Buffer<Index> rows_longer_than(Context& context, const Pattern& pattern, Index length) {
  Buffer<Index> flags(context, pattern.rows + 1);
  launch(context, pattern.rows, FlagLongRows{pattern.ref(), length, flags.data()});
  return flagged_subset(context, std::move(flags)).members;
}

Rearrangement transposition(Context& context, const Pattern& pattern) {
  Groups columns = group_by(context, pattern.indices, pattern.columns);
  Buffer<Index> indices = gathered(context, row_of_each_entry(context, pattern).data(), columns.members);
  return {std::make_shared<Pattern>(
              Pattern{pattern.columns, pattern.rows, std::move(columns.offsets), std::move(indices)}),
          std::move(columns.members)};
}

Rearrangement sorting(Context& context, const Pattern& pattern) {
  constexpr Index short_row = 200;
  if (longest_row(context, pattern) > short_row) {
    const Rearrangement once = transposition(context, pattern);
    return compose(context, once, transposition(context, *once.pattern));
  }
  auto sorted = std::make_shared<Pattern>(Pattern{pattern.rows, pattern.columns, pattern.offsets.clone(),
                                                  Buffer<Index>(context, pattern.entries())});
  Buffer<Index> sources(context, pattern.entries());
  launch(context, pattern.rows, SortShortRows{pattern.ref(), sorted->indices.data(), sources.data()});
  return {sorted, std::move(sources)};
}

Rearrangement extraction(Context& context, const Pattern& pattern, const Selection& selection) {
  const auto part = start_pattern(context, selection.row_count, selection.column_count);
  Index* offsets = part->offsets.data();
  if (selection.takes_whole_rows()) {
    launch(context, part->rows, LengthsOfWholeRows{pattern.ref(), selection.rows, offsets});
  } else {
    launch(context, part->rows, ExtractRows{pattern.ref(), selection, offsets, nullptr, nullptr});
  }
  allocate_entries(context, *part);
  Buffer<Index> sources(context, part->entries());
  if (selection.takes_whole_rows() && context.on_gpu()) {
    launch(context, part->entries(),
           FillWholeRows{pattern.ref(), selection, offsets, part->indices.data(), sources.data()});
  } else {
    launch(context, part->rows,
           ExtractRows{pattern.ref(), selection, offsets, part->indices.data(), sources.data()});
  }
  return {part, std::move(sources)};
}

Rearrangement sorted_extraction(Context& context, const Pattern& pattern, const Selection& selection) {
  const Rearrangement part = extraction(context, pattern, selection);
  return compose(context, part, sorting(context, *part.pattern));
}

PatternPtr product_pattern(Context& context, const Pattern& a, const Pattern& b) {
  const auto phase = context.phase("sparse products");
  const auto product = start_pattern(context, a.rows, b.columns);
  context.product_pattern(a.ref(), b.ref(), std::max(a.entries(), b.entries()), product->offsets.data(), [&] {
    allocate_entries(context, *product);
    return std::span(product->indices.data(), product->indices.size());
  });
  return product;
}

double product_terms(Context& context, const Pattern& a, const Pattern& b) {
  return measure(context, a.rows, CountProductTerms{a.ref(), b.ref()})[0];
}

PatternPtr stacked_copies(Context& context, const Pattern& pattern, int copies, Index shift) {
  require_indexable(1.0 * copies * std::max(pattern.entries(), pattern.rows));
  const auto all = start_pattern(context, copies * pattern.rows, (copies - 1) * shift + pattern.columns);
  all->indices = Buffer<Index>(context, copies * pattern.entries());
  for (int copy = 0; copy < copies; ++copy)
    place_rows(context, pattern, *all, copy * pattern.rows, copy * shift, copy * pattern.entries());
  return all;
}

template <class V>
Csr<V> drop_zeros(Context& context, const Csr<V>& a, double negligible) {
  Buffer<std::uint8_t> keep(context, a.entries());
  launch(context, a.entries(), FlagNonZeros<V>{a.values.data(), negligible, keep.data()});
  return keep_entries(context, a, keep);
}

template <class V>
Csr<V> join_rows(Context& context, const Csr<V>& left, const Csr<V>& right, Index shift) {
  const auto joined = start_pattern(context, left.rows(), shift + right.columns());
  JoinRows<V> join{left.ref(), right.ref(), shift, joined->offsets.data(), nullptr, nullptr};
  launch(context, joined->rows, join);
  allocate_entries(context, *joined);
  Buffer<V> values(context, joined->entries());
  join.indices = joined->indices.data();
  join.values = values.data();
  launch(context, joined->rows, join);
  return {joined, std::move(values)};
}

template <class V>
Csr<V> stack(Context& context, const Csr<V>& first, const Csr<V>& second, Index shift) {
  require_indexable(1.0 * first.entries() + second.entries());
  const auto both = start_pattern(context, first.rows() + second.rows(), shift + second.columns());
  both->indices = Buffer<Index>(context, first.entries() + second.entries());
  Buffer<V> values(context, both->entries());
  const auto place = [&](const Csr<V>& block, Index row, Index column, Index entry) {
    place_rows(context, *block.pattern, *both, row, column, entry);
    context.copy(values.data() + entry, block.values.data(), block.values.bytes());
  };
  place(first, 0, 0, 0);
  place(second, first.rows(), shift, first.entries());
  return {both, std::move(values)};
}

template <class VA, class VB>
Csr<decltype(VA{} * VB{})> multiply(Context& context, const Csr<VA>& a, const Csr<VB>& b,
                                    PatternPtr pattern) {
  const auto phase = context.phase("sparse products");
  using VC = decltype(VA{} * VB{});
  if (!pattern && !context.on_gpu()) {
    const std::shared_ptr<Pattern> found = start_pattern(context, a.rows(), b.columns());
    cpu::product_lengths(context, a.ref(), b.ref(), found->offsets.data());
    allocate_entries(context, *found);
    Buffer<VC> values(context, found->entries());
    cpu::product_entries(context, a.ref(), b.ref(), found->offsets.data(), found->indices.data(),
                         values.data());
    return {found, std::move(values)};
  }
  if (!pattern) pattern = product_pattern(context, *a.pattern, *b.pattern);
  Buffer<VC> values(context, pattern->entries());
#ifdef VPGCR_WITH_CUDA
  if (context.on_gpu()) {
    const auto mean = [](const Pattern& of) { return 1.0 * of.entries() / std::max(of.rows, 1); };
    cuda::product_values(context, a.ref(), b.ref(), pattern->ref(),
                         {mean(*a.pattern), mean(*b.pattern), mean(*pattern)}, values.data());
  }
#endif
  if (!context.on_gpu()) cpu::product_values(context, a.ref(), b.ref(), pattern->ref(), values.data());
  return {std::move(pattern), std::move(values)};
}

#define VPGCR_INSTANTIATE(V)                                                \
  template Csr<V> drop_zeros(Context&, const Csr<V>&, double);              \
  template Csr<V> join_rows(Context&, const Csr<V>&, const Csr<V>&, Index); \
  template Csr<V> stack(Context&, const Csr<V>&, const Csr<V>&, Index);     \
  template Csr<V> multiply(Context&, const Csr<V>&, const Csr<double>&, PatternPtr);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)
template Csr<Index> join_rows(Context&, const Csr<Index>&, const Csr<Index>&, Index);
template Csr<ComplexDouble> multiply(Context&, const Csr<double>&, const Csr<ComplexDouble>&, PatternPtr);
template Csr<ComplexDouble> multiply(Context&, const Csr<ComplexDouble>&, const Csr<ComplexDouble>&,
                                     PatternPtr);

}  // namespace vpgcr

#include "matrices/entry_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "matrices/import_kernels.hpp"

namespace vpgcr {
namespace {

std::string position_of(const Pattern& pattern, double flag, Compressed compressed = Compressed::rows) {
  const Index entry = first_flagged(flag);
  const std::vector<Index> offsets = pattern.offsets.to_host();
  std::int64_t row = std::upper_bound(offsets.begin(), offsets.end(), entry) - offsets.begin();
  std::int64_t column = std::int64_t{pattern.indices.read(entry)} + 1;
  if (compressed != Compressed::rows) std::swap(row, column);
  return fmt::format("row {}, column {} (counting from 1)", row, column);
}

bool are_equal(Context& context, const Pattern& a, const Pattern& b) {
  return a.columns == b.columns && are_equal(context, a.offsets, b.offsets) &&
         are_equal(context, a.indices, b.indices);
}

}  // namespace

EntryMap::EntryMap(Context& context, PatternPtr given, Compressed compressed, std::string_view name,
                   Storage storage)
    : name_(name), given_(std::move(given)), compressed_(compressed), result_{given_, {}} {
  const bool by_rows = compressed == Compressed::rows;
  const auto [out_of_range, unsorted] = measure(context, given_->rows, CheckColumns{given_->ref()});
  if (out_of_range > 0) {
    refuse_input(name,
                 fmt::format("has {} {}, but an entry at {}", given_->columns, by_rows ? "columns" : "rows",
                             position_of(*given_, out_of_range, compressed)));
  }
  if (!by_rows) append(context, transposition(context, *given_));
  if (unsorted > 0 && by_rows) append(context, sorting(context, *given_));
  if (unsorted > 0) merge_repeats(context);
  if (storage != Storage::full) mirror(context, storage);
}

void EntryMap::append(Context& context, Rearrangement step) {
  if (!result_.sources.empty()) step.sources = gathered(context, result_.sources.data(), step.sources);
  result_ = std::move(step);
}

void EntryMap::merge_repeats(Context& context) {
  const PatternPtr sorted = pattern();
  Buffer<std::uint8_t> keep(context, sorted->entries());
  if (measure(context, sorted->rows, FlagFirstOfRepeats{sorted->ref(), keep.data()})[0] == 0) return;
  with_repeats_ = std::exchange(
      result_, extraction(context, *sorted, {sorted->rows, nullptr, sorted->columns, nullptr, keep.data()}));
}

void EntryMap::mirror(Context& context, Storage storage) {
  const bool upper = storage == Storage::upper;
  const Csr<Index> triangle{pattern(), sequence(context, pattern()->entries())};
  const double stray = measure(context, triangle.rows(), FindTriangles{pattern()->ref()})[upper ? 1 : 0];
  if (stray > 0) {
    refuse_input(name_,
                 fmt::format("has an entry at {}, which is outside the {} triangle that `storage` names",
                             position_of(*pattern(), stray), to_string(storage)));
  }
  Buffer<std::uint8_t> keep(context, triangle.entries());
  launch(context, triangle.rows(), FlagTriangle{pattern()->ref(), nullptr, upper ? 1 : -1, keep.data()});
  const Csr<Index> other = transpose(context, keep_entries(context, triangle, keep));
  Csr<Index> full = upper ? join_rows(context, other, triangle, 0) : join_rows(context, triangle, other, 0);
  append(context, {full.pattern, std::move(full.values)});
}

void EntryMap::renumber(Context& context, const Buffer<Index>& order) {
  if (order.empty()) return;
  const Buffer<Index> places = inverse_order(context, order);
  const Selection all{order.count(), order.data(), order.count(),
                      places.data(), nullptr,      /*only_renumbers=*/true};
  append(context, sorted_extraction(context, *pattern(), all));
}

bool EntryMap::starts_from(Context& context, const Pattern& given, Compressed compressed) const {
  return compressed == compressed_ && are_equal(context, given, *given_);
}

bool EntryMap::adopt_if_equal(Context& context, const PatternPtr& other) {
  if (!are_equal(context, *pattern(), *other)) return false;
  if (given_ == result_.pattern) given_ = other;
  result_.pattern = other;
  return true;
}

template <class V>
Csr<V> EntryMap::matrix_of(Context& context, Buffer<V> values) const {
  if (values.size() != given_->indices.size()) {
    refuse_input(name_,
                 fmt::format("has {} entries, but there are {} values", given_->entries(), values.size()));
  }
  const auto require_finite = [&](const Pattern& pattern, Compressed compressed) {
    if (const double flag = measure(context, values.count(), Inspect<V>{values.data()})[1]; flag > 0)
      refuse_input(name_, "has a NaN or an infinity at " + position_of(pattern, flag, compressed));
  };
  if (const PatternPtr& sorted = with_repeats_.pattern) {
    values = gathered(context, values.data(), with_repeats_.sources);
    launch(context, sorted->rows, SumRepeats<V>{sorted->ref(), values.data()});
    require_finite(*sorted, Compressed::rows);
  } else {
    require_finite(*given_, compressed_);
  }
  if (!result_.sources.empty()) values = gathered(context, values.data(), result_.sources);
  return {pattern(), std::move(values)};
}

#define VPGCR_INSTANTIATE(W) template Csr<W> EntryMap::matrix_of(Context&, Buffer<W>) const;
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

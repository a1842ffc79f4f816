#pragma once

#include <string>

#include "matrices/import.hpp"
#include "vpgcr/options.hpp"

namespace vpgcr {

/// The way from the caller's entries to a matrix with sorted rows, no repeats and both triangles. It is
/// found from the pattern alone, so it serves new values too.
class EntryMap {
 public:
  /// Throws if an index is out of range, or outside the triangle that `storage` names.
  EntryMap(Context& context, PatternPtr given, Compressed compressed, std::string_view name,
           Storage storage = Storage::full);

  /// Puts old row and column `order[i]` in place i. An empty order changes nothing.
  void renumber(Context& context, const Buffer<Index>& order);

  [[nodiscard]] const PatternPtr& pattern() const { return result_.pattern; }
  [[nodiscard]] bool starts_from(Context& context, const Pattern& given, Compressed compressed) const;
  /// Shares `other`, if it is the same as `pattern()`.
  bool adopt_if_equal(Context& context, const PatternPtr& other);

  /// Throws if the values are not finite, or too few or too many.
  template <class V>
  [[nodiscard]] Csr<V> matrix_of(Context& context, Buffer<V> values) const;

 private:
  void append(Context& context, Rearrangement step);
  void merge_repeats(Context& context);
  void mirror(Context& context, Storage storage);

  std::string name_;
  PatternPtr given_;
  Compressed compressed_;
  // In both, empty sources leave the values in their places.
  Rearrangement with_repeats_;  ///< Null, or to the sorted rows in which repeats are summed.
  Rearrangement result_;
};

template <class V>
Csr<V> make_canonical(Context& context, GivenMatrix<V> given, std::string_view name) {
  return EntryMap(context, given.arrays.pattern, given.compressed, name)
      .matrix_of(context, std::move(given.arrays.values));
}

}  // namespace vpgcr

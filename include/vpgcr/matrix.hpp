#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "vpgcr/index.hpp"

namespace vpgcr {

/// Compressed sparse rows, 0-based, in the caller's memory. Rows may be unsorted; repeated entries add up.
template <class Scalar>
struct CsrView {
  Index rows = 0;
  Index columns = 0;
  std::span<const Index> row_offsets{};
  std::span<const Index> column_indices{};
  std::span<const Scalar> values{};
};

template <class Scalar>
struct CsrMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<Index> row_offsets{};
  std::vector<Index> column_indices{};
  std::vector<Scalar> values{};

  [[nodiscard]] CsrView<Scalar> view() const { return {rows, columns, row_offsets, column_indices, values}; }
};

/// Specialised by vpgcr/eigen.hpp, so that Eigen's types serve wherever a view does.
template <class Foreign>
struct Adapter {};

/// An array of signed integers of 32 or 64 bits.
class IndexSpan {
 public:
  template <class Integer>
  static constexpr bool takes =
      std::is_same_v<Integer, int> || std::is_same_v<Integer, long> || std::is_same_v<Integer, long long>;

  IndexSpan() = default;
  template <class Integer, class = std::enable_if_t<takes<Integer>>>
  IndexSpan(const Integer* data, std::size_t size)
      : data_(data), size_(size), is_wide_(sizeof(Integer) == 8) {}
  template <class Array, class = std::enable_if_t<
                             takes<std::remove_cvref_t<decltype(*std::data(std::declval<const Array&>()))>>>>
  IndexSpan(const Array& array) : IndexSpan(std::data(array), std::size(array)) {}

  [[nodiscard]] const void* data() const { return data_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// Whether the integers have 64 bits.
  [[nodiscard]] bool is_wide() const { return is_wide_; }

 private:
  const void* data_ = nullptr;
  std::size_t size_ = 0;
  bool is_wide_ = false;
};

enum class Compressed { rows, columns };

/// Any compressed matrix, as a solver takes it. Each array may be in the host's memory or in a GPU's.
/// Indices may be unsorted; repeated entries add up.
template <class Scalar>
struct SparseView {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  IndexSpan offsets{};
  IndexSpan indices{};
  std::span<const Scalar> values{};
  Compressed compressed = Compressed::rows;
  int base = 0;  ///< What the offsets and the indices count from: 0 or 1.
  /// Keeps the arrays alive, if they had to be made for this view.
  std::shared_ptr<const void> owner{};

  SparseView() = default;
  SparseView(std::int64_t row_count, std::int64_t column_count, IndexSpan offset_array, IndexSpan index_array,
             std::span<const Scalar> value_array, Compressed order = Compressed::rows, int first_index = 0)
      : rows(row_count),
        columns(column_count),
        offsets(offset_array),
        indices(index_array),
        values(value_array),
        compressed(order),
        base(first_index) {}
  SparseView(const CsrView<Scalar>& a)
      : SparseView(a.rows, a.columns, a.row_offsets, a.column_indices, a.values) {}
  SparseView(const CsrMatrix<Scalar>& a) : SparseView(a.view()) {}
  template <class Foreign,
            class = decltype(Adapter<Foreign>::template sparse_view<Scalar>(std::declval<const Foreign&>()))>
  SparseView(const Foreign& a) : SparseView(Adapter<Foreign>::template sparse_view<Scalar>(a)) {}
};

/// A dense matrix, stored column after column, in the caller's memory.
template <class Scalar>
struct DenseView {
  Index rows = 0;
  Index columns = 0;
  std::span<const Scalar> values{};
  /// Keeps the values alive, if they had to be copied for this view.
  std::shared_ptr<const void> owner{};

  DenseView() = default;
  DenseView(Index row_count, Index column_count, std::span<const Scalar> value_array)
      : rows(row_count), columns(column_count), values(value_array) {}
  template <class Foreign,
            class = decltype(Adapter<Foreign>::template dense_view<Scalar>(std::declval<const Foreign&>()))>
  DenseView(const Foreign& a) : DenseView(Adapter<Foreign>::template dense_view<Scalar>(a)) {}
};

template <class Scalar>
struct DenseMatrix {
  Index rows = 0;
  Index columns = 0;
  std::vector<Scalar> values{};

  [[nodiscard]] DenseView<Scalar> view() const { return {rows, columns, values}; }
};

}  // namespace vpgcr

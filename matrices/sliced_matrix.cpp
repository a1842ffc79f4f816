#include "matrices/sliced_matrix.hpp"

namespace vpgcr {

template <class T>
template <class V>
SlicedMatrix<T>::SlicedMatrix(Context& context, const Csr<V>& a, const SlicedFormat& format)
    : context_(context),
      layout_(SlicedLayout::of(context, *a.pattern)),
      precision_(format.precision),
      complex_values_(is_complex<V>) {
  const auto phase = context.phase("storage");
  const ScaledCsr<V> scaled{a.ref(), format.left, format.right, format.diagonal_factor};
  with_storage_type<T>(precision_, [&](auto type) { this->store(type, scaled, format); });
  if (layout_->long_row_pattern) copy_long_rows(scaled);
}

template <class T>
template <class S, class V>
void SlicedMatrix<T>::store(S /*type*/, const ScaledCsr<V>& scaled,
                            [[maybe_unused]] const SlicedFormat& format) {
  using Stored = Like<V, S>;
  const SlicedRows sliced_rows{scaled.a, layout_->longest_sliced};
  const float* row_scales = nullptr;
  if constexpr (std::is_same_v<S, Half>) {
    fit_into_half(scaled, format.largest);
    row_scales = row_scales_.data();
  }
  values_ = {context_, layout_->columns.size() * sizeof(Stored)};
  const int spread_bits = context_.on_gpu() && layout_->lanes() <= max_rows &&
                                  layout_->columns.size() > std::size_t{3} * layout_->lanes()
                              ? 2
                              : 0;
  launch(context_, layout_->lanes() << spread_bits,
         StoreValues<V, Stored>{sliced_rows, layout_->ref(), load_width_for<Stored>(context_), spread_bits,
                                scaled, scale_, row_scales, reinterpret_cast<Stored*>(values_.data())});
  if constexpr (sizeof(S) == 2 && is_complex<V> == is_complex<T>) {
    if (!format.keep_row_sums) return;
    diagonal_ = Buffer<T>(context_, rows());
    launch(context_, rows(),
           RestoreRowSums<V, Stored>{sliced_rows, scaled, scale_, row_scales, diagonal_.data()});
  }
}

template <class T>
template <class V>
void SlicedMatrix<T>::fit_into_half(const ScaledCsr<V>& scaled, double known_largest) {
  // With one scale for all, the smallest row still has 16 of FP16's 29 binades below its largest entry.
  constexpr double tolerable_spread = 0x1p12;
  if (known_largest > 0.5 && known_largest < tolerable_spread) {
    scale_ = static_cast<Real<T>>(std::ldexp(1.0, std::ilogb(known_largest) - 14));
    return;
  }
  row_scales_ = Buffer<Real<T>>(context_, rows());
  const auto [largest, inverse_smallest] =
      measure(context_, rows(), HalfRowScales<V>{scaled, row_scales_.data()});
  if (largest * inverse_smallest > tolerable_spread) return;
  scale_ = static_cast<Real<T>>(largest);
  row_scales_ = {};
}

template <class T>
template <class V>
void SlicedMatrix<T>::copy_long_rows(const ScaledCsr<V>& scaled) {
  const Pattern& pattern = *layout_->long_row_pattern;
  long_row_values_ = Buffer<T>(context_, pattern.entries());
  long_row_parts_ = Buffer<T>(context_, pattern.rows * layout_->parts_of_a_long_row);
  long_row_sums_ = Buffer<T>::zeros(context_, rows());
  launch(context_, long_row_parts_.count(),
         CopyLongRows<V, T>{scaled, layout_->long_rows.data(), pattern.offsets.data(),
                            layout_->parts_of_a_long_row, long_row_values_.data()});
}

template <class T>
void SlicedMatrix<T>::multiply_long_rows(const T* x) {
  const CsrRef<T> long_rows{layout_->long_row_pattern->ref(), long_row_values_.data()};
  const Index parts = layout_->parts_of_a_long_row;
  launch(context_, long_row_parts_.count(),
         MultiplyLongRowPart<T>{long_rows, parts, x, long_row_parts_.data()});
  launch(context_, Lanes::for_tasks(context_, long_rows.rows),
         SumLongRowParts<T>{long_row_parts_.data(), parts, layout_->long_rows.data(), long_row_sums_.data()});
}

template <class T>
SlicedRef<T> SlicedMatrix<T>::ref() const {
  return {layout_->ref(),
          values_.data(),
          precision_,
          complex_values_,
          scale_,
          row_scales_.data(),
          diagonal_.data(),
          long_row_sums_.data(),
          !row_scales_.empty() || !diagonal_.empty() || !long_row_sums_.empty()};
}

#define VPGCR_INSTANTIATE(T)      \
  template class SlicedMatrix<T>; \
  template SlicedMatrix<T>::SlicedMatrix(Context&, const Csr<double>&, const SlicedFormat&);
VPGCR_EACH_TYPE(VPGCR_INSTANTIATE)
template SlicedMatrix<ComplexFloat>::SlicedMatrix(Context&, const Csr<ComplexDouble>&, const SlicedFormat&);
template SlicedMatrix<ComplexDouble>::SlicedMatrix(Context&, const Csr<ComplexDouble>&, const SlicedFormat&);

}  // namespace vpgcr

#pragma once

#include "matrices/csr.hpp"
#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"

namespace vpgcr {

enum class ComplexPart { real, imaginary };

/// The real or the imaginary part of A, whichever holds the curl-curl term. A must outlive it.
class CurlPart {
 public:
  template <class W>
  CurlPart(Context& context, const Csr<W>& a, ComplexPart part) : pattern_(a.pattern) {
    refer_to(context, reinterpret_cast<const double*>(a.values.data()) + (part == ComplexPart::imaginary),
             parts<W>);
  }

  /// A copy of the block of some rows.
  CurlPart(Context& context, const CurlPart& whole, const Subset& rows) {
    const Index count = rows.members.count();
    const Rearrangement block =
        extraction(context, *whole.pattern_, {count, rows.members.data(), count, rows.places.data()});
    pattern_ = block.pattern;
    own_values_ = Buffer<double>(context, block.sources.size());
    launch(context, own_values_.count(),
           CopyCurlValues{whole.ref_, block.sources.data(), own_values_.data()});
    refer_to(context, own_values_.data(), 1);
  }

  /// A copy in which each unknown is measured in its unit.
  CurlPart(Context& context, const CurlPart& given, const Buffer<double>& units)
      : pattern_(given.pattern_), own_values_(context, given.entries()) {
    launch(context, given.rows(), ScaleCurlValues{given.ref_, units.data(), own_values_.data()});
    refer_to(context, own_values_.data(), 1);
  }

  [[nodiscard]] const CurlRef& ref() const { return ref_; }
  [[nodiscard]] Index rows() const { return ref_.rows; }
  [[nodiscard]] Index entries() const { return pattern_->entries(); }

 private:
  void refer_to(Context& context, const double* values, int stride) {
    inverse_diagonal_ = Buffer<double>(context, pattern_->rows);
    ref_ = {pattern_->ref(), values, stride, inverse_diagonal_.data()};
    launch(context, ref_.rows, InvertCoupledDiagonal{ref_, inverse_diagonal_.data()});
  }

  PatternPtr pattern_;
  CurlRef ref_{};
  Buffer<double> own_values_;
  Buffer<double> inverse_diagonal_;
};

}  // namespace vpgcr

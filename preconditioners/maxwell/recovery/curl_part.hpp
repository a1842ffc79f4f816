#pragma once

#include "matrices/csr.hpp"
#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"

namespace vpgcr {

enum class ComplexPart { real, imaginary };

/// The real or the imaginary part of A, whichever holds the curl-curl term. A must outlive it.
class CurlPart {
 public:
  template <class W>
  CurlPart(Context& context, const Csr<W>& a, ComplexPart part)
      : ref_{a.pattern->ref(),
             reinterpret_cast<const double*>(a.values.data()) + (part == ComplexPart::imaginary), parts<W>},
        inverse_diagonal_(context, a.rows()) {
    launch(context, a.rows(), InvertCoupledDiagonal{ref_, inverse_diagonal_.data()});
    ref_.inverse_diagonal = inverse_diagonal_.data();
  }

  [[nodiscard]] const CurlRef& ref() const { return ref_; }
  [[nodiscard]] Index rows() const { return ref_.rows; }

 private:
  CurlRef ref_;
  Buffer<double> inverse_diagonal_;
};

}  // namespace vpgcr

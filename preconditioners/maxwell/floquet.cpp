#include "preconditioners/maxwell/floquet.hpp"

#include "preconditioners/maxwell/floquet_kernels.hpp"

namespace vpgcr {

Csr<double> real_parts(Context& context, const Csr<ComplexDouble>& a) {
  Buffer<double> parts(context, a.entries());
  launch(context, a.entries(), TakeRealParts{a.values.data(), parts.data()});
  return {a.pattern, std::move(parts)};
}

bool has_imaginary_parts(Context& context, const Csr<ComplexDouble>& a) {
  return measure(context, a.entries(), LargestImaginaryPart{a.values.data()})[0] > 0;
}

template <class W>
Csr<W> conjugated(Context& context, Csr<W> a) {
  if constexpr (is_complex<W>) launch(context, a.entries(), ConjugateValues{a.values.data()});
  return a;
}

void add_complex_values(Context& context, Transfer& transfer, const Csr<ComplexDouble>& given,
                        const Buffer<Index>& order) {
  Csr<ComplexDouble> back =
      extract(context, transpose(context, given), {given.columns(), order.data(), given.rows(), nullptr});
  transfer.complex_forward = {transfer.forward.pattern, transpose(context, back).values};
  transfer.complex_back = {transfer.back.pattern, conjugated(context, std::move(back)).values};
}

#define VPGCR_INSTANTIATE(W) template Csr<W> conjugated(Context&, Csr<W>);
VPGCR_EACH_WIDE_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr

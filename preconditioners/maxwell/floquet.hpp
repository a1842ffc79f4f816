#pragma once

// The gradient and the interpolation of a periodic cell with a phase shift are complex. Their real parts
// serve where only the mesh matters, and the complex values wherever they meet A.

#include "preconditioners/maxwell/edge_space.hpp"

namespace vpgcr {

/// On the same pattern.
Csr<double> real_parts(Context& context, const Csr<ComplexDouble>& a);
bool has_imaginary_parts(Context& context, const Csr<ComplexDouble>& a);

/// A itself, if it is real.
template <class W>
Csr<W> conjugated(Context& context, Csr<W> a);

/// `transfer` has the real parts of `given`, with its columns in the given `order`.
void add_complex_values(Context& context, Transfer& transfer, const Csr<ComplexDouble>& given,
                        const Buffer<Index>& order);

/// Calls `work` with the matrix and its adjoint, which are complex or real.
template <class W, class Work>
auto with_true_values(const Transfer& transfer, const Work& work) {
  if constexpr (is_complex<W>) {
    if (transfer.complex_forward) return work(transfer.complex_forward, transfer.complex_back);
  }
  return work(transfer.forward, transfer.back);
}

/// A G, with `kept` as in `multiply_again`.
template <class W>
Csr<W> times_forward(Context& context, const Csr<W>& a, const Transfer& transfer, PatternPtr& kept) {
  Csr<W> product = with_true_values<W>(
      transfer, [&](const auto& forward, const auto&) { return multiply(context, a, forward, kept); });
  kept = product.pattern;
  return product;
}

template <class W>
Csr<W> times_forward(Context& context, const Csr<W>& a, const Transfer& transfer) {
  PatternPtr unknown;
  return times_forward(context, a, transfer, unknown);
}

/// G^H B
template <class W>
Csr<W> back_times(Context& context, const Transfer& transfer, const Csr<W>& b, PatternPtr& kept) {
  Csr<W> product = with_true_values<W>(
      transfer, [&](const auto&, const auto& back) { return multiply(context, back, b, kept); });
  kept = product.pattern;
  return product;
}

/// For a kernel that has the real G^T: the values of G^H, or null if those are the same.
template <class W>
const W* complex_values_of_back(const Transfer& transfer) {
  if constexpr (is_complex<W>) return transfer.complex_back.values.data();
  return nullptr;
}

}  // namespace vpgcr

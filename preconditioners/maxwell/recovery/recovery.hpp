#pragma once

// The auxiliary spaces from the matrix alone. docs/recovery.md explains the method.

#include "preconditioners/maxwell/discretisation.hpp"

namespace vpgcr {

/// The gradient and the interpolation. Empty if A is not a matrix of edge elements.
template <class W>
Elements recover_elements(Context& context, const Csr<W>& a);

/// Gives a space that has a gradient of the lowest order, and its thin layers, an interpolation if it can.
template <class W>
void recover_interpolation(Context& context, const Csr<W>& a, EdgeSpace& space, Notes& notes);

}  // namespace vpgcr

#pragma once

// Multipliers on a surface, by an augmented Lagrangian. In [F B; C 0], adding B w times the second row to the
// first changes no solution. It makes F + B w C regular, and the Schur complement about -1 / w:
//
//   u = M (f + B w g);   p = w (C u - g)

#include "backend/operator.hpp"
#include "preconditioners/blocks/roles.hpp"

namespace vpgcr {

/// w, with zeros in the other rows. It suits multipliers in any units.
template <class W>
Buffer<W> penalty_weights(Context& context, const Csr<W>& a, const Roles& roles);

/// F + B w C, in a matrix of the size of `a`.
template <class W>
Csr<W> penalised_field(Context& context, const Csr<W>& a, const Roles& roles, const Buffer<W>& weights);

/// Extends a solve for that matrix to the multipliers.
template <class W>
OperatorPtr<W> with_penalty(Context& context, const Csr<W>& a, const Roles& roles, const Buffer<W>& weights,
                            OperatorPtr<W> inner);

}  // namespace vpgcr

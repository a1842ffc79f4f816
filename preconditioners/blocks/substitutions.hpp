#pragma once

// The two wrappers that are exact changes of variables.

#include "backend/operator.hpp"
#include "preconditioners/blocks/hidden_scaling.hpp"
#include "preconditioners/blocks/roles.hpp"

namespace vpgcr {

/// Solves the fixed rows, and takes their columns to the right-hand side of the others.
template <class W>
OperatorPtr<W> with_fixed_rows(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner);

/// From a solve for the scaled matrix.
template <class W>
OperatorPtr<W> with_scaling(Context& context, const HiddenScaling<W>& scaling, OperatorPtr<W> inner);

}  // namespace vpgcr

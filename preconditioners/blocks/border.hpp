#pragma once

#include "backend/operator.hpp"
#include "preconditioners/blocks/roles.hpp"

namespace vpgcr {

/// Extends a solve for the field and its multipliers to the border, by a dense Schur complement. It applies
/// `inner` once for each unknown of the border that is coupled to them.
template <class W>
OperatorPtr<W> with_border(Context& context, const Csr<W>& a, const Roles& roles, OperatorPtr<W> inner);

}  // namespace vpgcr

#pragma once

#include "backend/context.hpp"
#include "kernels/vector_fields.hpp"

namespace vpgcr::cpu {

/// The values of A B, whose pattern is `c`.
template <class VA, class VB, class VC>
void product_values(Context& context, const CsrRef<VA>& a, const CsrRef<VB>& b, const PatternRef& c,
                    VC* values);

/// Its columns and its values in one pass, given its offsets.
template <class VA, class VB, class VC>
void product_entries(Context& context, const CsrRef<VA>& a, const CsrRef<VB>& b, const Index* offsets,
                     Index* columns, VC* values);

template <class W>
void field_values(Context& context, const FieldProduct<W>& product);

}  // namespace vpgcr::cpu

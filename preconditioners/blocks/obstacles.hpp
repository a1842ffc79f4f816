#pragma once

// Formulations that no multigrid here suits. They are looked for only once a solve has been slow.

#include "preconditioners/maxwell/discretisation.hpp"

namespace vpgcr {

/// A note on why multigrid was slow and what would be faster, if a sample of the rows shows a known cause.
template <class W>
std::optional<Message> explain_slow_multigrid(Context& context, const MeasuredMatrix<W>& field,
                                              const Discretisation<W>& discretisation);

}  // namespace vpgcr

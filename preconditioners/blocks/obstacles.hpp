#pragma once

// Formulations that no multigrid here suits.

#include "preconditioners/maxwell/discretisation.hpp"

namespace vpgcr {

/// Judged on a sample of the nodes. Their gradients then have as much energy as a large mass term gives.
template <class W>
bool has_tree_gauge(Context& context, const Csr<W>& a, const Transfer& gradient);

/// A note on why multigrid was slow and what would be faster, if a sample of the rows shows a known cause.
template <class W>
std::optional<Message> explain_slow_multigrid(Context& context, const MeasuredMatrix<W>& field,
                                              const Discretisation<W>& discretisation);

}  // namespace vpgcr

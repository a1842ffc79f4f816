#pragma once

#include <vector>

#include "backend/scalar.hpp"

namespace vpgcr {

/// Of a dense matrix on the host, column after column, with rows and columns in any units. If it is singular,
/// as that of a circuit without a ground is, the result solves the systems that have a solution.
template <class W>
std::vector<W> small_inverse(const std::vector<W>& matrix, Index size);

}  // namespace vpgcr

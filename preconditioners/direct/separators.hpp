#pragma once

#include "matrices/csr.hpp"

namespace vpgcr {

/// Takes out of each separator of a dissection the rows that are coupled to only one of its sides. Those that
/// stay then share one pattern in the factors, which a GPU needs to treat them as one dense block.
/// `blocks` has each row's block in the tree.
void tighten_separators(Context& context, const Pattern& a, std::vector<Index>& blocks);

}  // namespace vpgcr

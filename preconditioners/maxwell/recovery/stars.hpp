#pragma once

#include "preconditioners/maxwell/recovery/curl_part.hpp"

namespace vpgcr {

/// A row for each node off the Dirichlet walls: its column of the discrete gradient, in any sign and scale.
/// Each has been checked against A. Null if A is not a matrix of edge elements.
Csr<double> find_stars(Context& context, const CurlPart& a);

}  // namespace vpgcr

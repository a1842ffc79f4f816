#pragma once

#include "matrices/csr.hpp"

namespace vpgcr {

/// Takes from each row of `stars` the multiples of smaller ones that shorten it. A copy becomes empty.
Csr<double> shorten_stars(Context& context, const Csr<double>& stars, const double* leaks);

/// At a corner of a fine region, a parent's shares can be traded for as many edges on the far side of its
/// child. Once the stars are balanced, the signs tell which is the true one, and this trades them back.
Csr<double> straighten_stars(Context& context, const Csr<double>& balanced);

}  // namespace vpgcr

#pragma once

#include "preconditioners/maxwell/recovery/stars.hpp"

namespace vpgcr {

/// The gradients in a hierarchical basis of any order.
struct Gradients {
  Stars stars;  ///< Of the vertices. They lie on the rows of the lowest order.
  bool is_of_higher_order = false;
  /// At a higher order: a row for each end of an edge from wall to wall, and one for the gradient of each
  /// edge's quadratic function, its bubble, unless that is a basis function itself.
  Csr<double> other_nodes{};
};

/// Empty if A is not a matrix of edge elements in such a basis.
std::optional<Gradients> find_gradients(Context& context, const CurlPart& a);

}  // namespace vpgcr

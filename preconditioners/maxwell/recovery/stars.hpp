#pragma once

#include <optional>

#include "preconditioners/maxwell/recovery/curl_part.hpp"
#include "preconditioners/maxwell/recovery/walls.hpp"

namespace vpgcr {

struct Stars {
  /// A row for each node off the walls: its column of the discrete gradient, in any sign and scale.
  Csr<double> rows;
  bool have_fractions;  ///< Not all values are +1 or -1, which no mass term blurs.
  bool may_lack_some;   ///< A has soft vectors that they do not account for.
  bool has_small_walls;
  Partition wall_nodes;  ///< As Walls::nodes.
};

/// Each has been checked against A. Empty if A is not a matrix of lowest-order edge elements.
std::optional<Stars> find_stars(Context& context, const CurlPart& a);

/// A row for each star that a search from the flagged rows finds; null if there is none.
Csr<double> find_stars_from(Context& context, const CurlPart& a, const Buffer<Index>& seeds);

}  // namespace vpgcr

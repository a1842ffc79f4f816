#pragma once

#include "matrices/recipe.hpp"
#include "vpgcr/options.hpp"

namespace vpgcr {

/// Of multigrid.
enum class Cycle {
  symmetric,  ///< As CG needs. It smooths most.
  for_waves,  ///< On edges. Long polynomials and weights would magnify the modes of negative energy.
  /// On complex edges. Where a coarse cell is a skin depth wide, the vector fields have eigenvalues far from
  /// the real axis, which a long polynomial would magnify.
  for_eddy_currents,
  fastest,
};

/// The tree of parts that an option names.
Recipe recipe_for(Preconditioner preconditioner, Cycle cycle = Cycle::symmetric);
/// For the Laplacian of a Coulomb gauge.
Recipe recipe_for_gauge();

}  // namespace vpgcr

#include "strategy/recipes.hpp"

#include "preconditioners/direct/block_inverse.hpp"
#include "preconditioners/direct/lu.hpp"
#include "preconditioners/direct/sparse_factors.hpp"
#include "preconditioners/maxwell/p_multigrid.hpp"
#include "preconditioners/maxwell/split_cycle.hpp"
#include "preconditioners/maxwell/vector_fields.hpp"
#include "preconditioners/multigrid/aggregation.hpp"
#include "preconditioners/smoothers/chebyshev.hpp"
#include "preconditioners/smoothers/ilu.hpp"
#include "preconditioners/smoothers/jacobi.hpp"

namespace vpgcr {

namespace {

/// Degree two is a single launch.
Recipe symmetric(const Coarsenings& coarsenings) {
  return multigrid(coarsenings, chebyshev(2), dense_inverse());
}

Recipe one_sided(const Coarsenings& coarsenings, int degree) {
  return multigrid(coarsenings, chebyshev(degree), dense_inverse(), CycleShape::one_sided);
}

Recipe ams(Cycle cycle) {
  const Coarsenings of_edges{nodal_vector_fields, smoothed_aggregation};
  const Recipe nodal = symmetric({smoothed_aggregation});
  if (cycle == Cycle::symmetric) return split_gradient(symmetric(of_edges), nodal);
  const Recipe edges = cycle == Cycle::fastest
                           ? one_sided(of_edges, 3)
                           : two_levels(nodal_vector_fields, chebyshev(3), nodal, CycleShape::one_sided);
  if (cycle == Cycle::for_waves) return split_gradient(edges, nodal);
  return split_gradient(edges, one_sided({smoothed_aggregation}, 4), Corrections::fewest);
}

}  // namespace

/// Each step has four such solves, and the errors of all of them slow it. Degree two takes a third more steps
/// on a fine mesh.
Recipe recipe_for_gauge() { return multigrid({smoothed_aggregation}, chebyshev(4), dense_inverse()); }

Recipe recipe_for(Preconditioner preconditioner, Cycle cycle) {
  switch (preconditioner) {
    case Preconditioner::jacobi:
      return jacobi();
    case Preconditioner::chebyshev:
      return chebyshev(4);
    case Preconditioner::ilu:
      return ilu();
    case Preconditioner::lu:
      return host_lu();
    case Preconditioner::direct:
      return sparse_factors();
    case Preconditioner::amg:
      return cycle == Cycle::fastest ? one_sided({smoothed_aggregation}, 4)
                                     : symmetric({smoothed_aggregation});
    case Preconditioner::ams:
      return ams(cycle);
    case Preconditioner::pmg:
      return p_multigrid(std::nullopt);
    default:
      return identity();
  }
}

}  // namespace vpgcr

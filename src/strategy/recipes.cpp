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

Recipe recipe_for(Preconditioner preconditioner) {
  // Degree two is a single launch.
  const auto v_cycle = [](const Coarsenings& coarsenings) {
    return multigrid(coarsenings, chebyshev(2), dense_inverse());
  };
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
      return v_cycle({smoothed_aggregation});
    case Preconditioner::ams:
      return split_gradient(v_cycle({nodal_vector_fields, smoothed_aggregation}),
                            v_cycle({smoothed_aggregation}));
    case Preconditioner::pmg:
      return p_multigrid(std::nullopt);
    default:
      return identity();
  }
}

}  // namespace vpgcr

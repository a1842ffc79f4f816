#include "backend/cuda/traversal.cuh"
#include "preconditioners/direct/hub_graph_kernels.hpp"
#include "preconditioners/direct/separators_kernels.hpp"
#include "preconditioners/direct/sparse_factors_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(FlagByEmptiness)
VPGCR_KERNEL(FlagLeaders)
VPGCR_KERNEL(FlagUncovered)
VPGCR_KERNEL(LowestRank)
VPGCR_KERNEL(MarkCoupled)
VPGCR_KERNEL(MoveUncoupled)

#define VPGCR_KERNELS(T)        \
  VPGCR_KERNEL(CopyToFactor<T>) \
  VPGCR_KERNEL(RescaleToOld<T>)
VPGCR_EACH_TYPE(VPGCR_KERNELS)

}  // namespace vpgcr::cuda

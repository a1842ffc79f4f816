#include "backend/cuda/traversal.cuh"
#include "preconditioners/smoothers/row_blocks_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(FirstOfSameHash)
VPGCR_KERNEL(FlagWithinBlocks)
VPGCR_KERNEL(HashColumns)

#define VPGCR_WIDE_KERNELS(W) VPGCR_KERNEL(MultiplyDiagonal<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

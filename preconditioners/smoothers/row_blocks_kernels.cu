#include "backend/cuda/traversal.cuh"
#include "preconditioners/smoothers/row_blocks_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(FirstOfSameHash)
VPGCR_KERNEL(HashColumns)

}  // namespace vpgcr::cuda

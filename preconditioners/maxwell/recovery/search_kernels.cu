#include "backend/cuda/traversal.cuh"
#include "preconditioners/maxwell/recovery/star_search_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(GrowUnitStar)
VPGCR_KERNEL(PursueStar)

}  // namespace vpgcr::cuda

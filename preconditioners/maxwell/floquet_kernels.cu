#include "backend/cuda/traversal.cuh"
#include "preconditioners/maxwell/floquet_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(ConjugateValues)
VPGCR_KERNEL(LargestImaginaryPart)
VPGCR_KERNEL(TakeRealParts)

}  // namespace vpgcr::cuda

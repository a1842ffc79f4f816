#include "backend/cuda/traversal.cuh"
#include "preconditioners/maxwell/lower_order_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(CountHigherParts)
VPGCR_KERNEL(FlagEnds)
VPGCR_KERNEL(FlagFilledRows)
VPGCR_KERNEL(FlagVertices)
VPGCR_KERNEL(FlagWhitneyRows)
VPGCR_KERNEL(InterpolateLinearFields)
VPGCR_KERNEL(LinearFunction)
VPGCR_KERNEL(LongestHigherColumn)
VPGCR_KERNEL(ReadEdgeVectors)
VPGCR_KERNEL(WeighOwnRows)

#define VPGCR_WIDE_KERNELS(W) VPGCR_KERNEL(CountCoupledRows<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

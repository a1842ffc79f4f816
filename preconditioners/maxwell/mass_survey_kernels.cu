#include "backend/cuda/traversal.cuh"
#include "preconditioners/maxwell/mass_survey_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(SampleMassShares<double>)
VPGCR_KERNEL(SampleMassShares<ComplexDouble>)
VPGCR_KERNEL(SumUndampedShares<double>)
VPGCR_KERNEL(SumUndampedShares<ComplexDouble>)

}  // namespace vpgcr::cuda

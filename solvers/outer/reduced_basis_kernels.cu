#include "backend/cuda/traversal.cuh"
#include "solvers/outer/reduced_basis_kernels.hpp"

namespace vpgcr::cuda {

#define VPGCR_WIDE_KERNELS(W)           \
  VPGCR_KERNEL(AddFromPacks<W>)         \
  VPGCR_KERNEL(AddSketchParts<W>)       \
  VPGCR_KERNEL(PutInPack<W>)            \
  VPGCR_KERNEL(RaiseToGradientError<W>) \
  VPGCR_KERNEL(SketchPart<Pack<W>>)     \
  VPGCR_KERNEL(SketchPart<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

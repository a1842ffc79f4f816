#include "backend/cuda/traversal.cuh"
#include "preconditioners/maxwell/recovery/frame_kernels.hpp"
#include "preconditioners/maxwell/recovery/glue_kernels.hpp"
#include "preconditioners/maxwell/recovery/shape_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(AddCorrection)
VPGCR_KERNEL(ApplyFrames)
VPGCR_KERNEL(DissolveLoneClusters)
VPGCR_KERNEL(FindTurns)
VPGCR_KERNEL(FirstValues)
VPGCR_KERNEL(FlagClusteredNodes)
VPGCR_KERNEL(FlagJumps)
VPGCR_KERNEL(FlattenLayers)
VPGCR_KERNEL(GlueResidual)
VPGCR_KERNEL(GradingSteps)
VPGCR_KERNEL(JoinClusters)
VPGCR_KERNEL(RangeOfSizes)
VPGCR_KERNEL(RefitLengths)
VPGCR_KERNEL(RefitStars)
VPGCR_KERNEL(SampleLinks)
VPGCR_KERNEL(ShapeStars)
VPGCR_KERNEL(SizeStars)
VPGCR_KERNEL(SmoothFrames)
VPGCR_KERNEL(SmoothSizes)
VPGCR_KERNEL(SnapToAxes)
VPGCR_KERNEL(TurnFront)
VPGCR_KERNEL(UnwindFrames)
VPGCR_KERNEL(WeighEntries)
VPGCR_KERNEL(WeighGluedSpokes)

}  // namespace vpgcr::cuda

#include "backend/cuda/traversal.cuh"
#include "backend/vector_kernels.hpp"
#include "preconditioners/maxwell/edge_geometry_kernels.hpp"
#include "preconditioners/maxwell/gradient_space_kernels.hpp"
#include "preconditioners/maxwell/vector_fields_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(FlagByEnergy)
VPGCR_KERNEL(FlagShortEdges)
VPGCR_KERNEL(FlagWallEdges)
VPGCR_KERNEL(InterpolateFields)
VPGCR_KERNEL(KeyByClusterPair)
VPGCR_KERNEL(LongestEdgeAtNode)
VPGCR_KERNEL(MeasureEdges)
VPGCR_KERNEL(PickAxis)
VPGCR_KERNEL(RestrictFields)
VPGCR_KERNEL(ScaleRows)
VPGCR_KERNEL(Scatter<EdgeVector>)
VPGCR_KERNEL(SmallestAbove)
VPGCR_KERNEL(UnflagColumns)
VPGCR_KERNEL(WeighEdges)

#define VPGCR_WIDE_KERNELS(W)           \
  VPGCR_KERNEL(ClearNoise<W>)           \
  VPGCR_KERNEL(MeasureEnergies<W>)      \
  VPGCR_KERNEL(RaiseDiagonal<W>)        \
  VPGCR_KERNEL(RelaxWallEdges<W>)       \
  VPGCR_KERNEL(SampleConstantFields<W>) \
  VPGCR_KERNEL(SampleNodes<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

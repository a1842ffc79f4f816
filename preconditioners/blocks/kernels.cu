#include "backend/cuda/traversal.cuh"
#include "preconditioners/blocks/border_kernels.hpp"
#include "preconditioners/blocks/gauge_kernels.hpp"
#include "preconditioners/blocks/hidden_scaling_kernels.hpp"
#include "preconditioners/blocks/obstacles_kernels.hpp"
#include "preconditioners/blocks/penalty_kernels.hpp"
#include "preconditioners/blocks/roles_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(CountFilledRows)
VPGCR_KERNEL(PromoteLongColumns)
VPGCR_KERNEL(SelectRoles)
VPGCR_KERNEL(SettleOwners)

#define VPGCR_WIDE_KERNELS(W)            \
  VPGCR_KERNEL(AddPenalty<W>)            \
  VPGCR_KERNEL(AssignRoles<W>)           \
  VPGCR_KERNEL(CompareDiagonals<W>)      \
  VPGCR_KERNEL(CompareEdgesOfFaces<W>)   \
  VPGCR_KERNEL(CompleteResponse<W>)      \
  VPGCR_KERNEL(DistanceFromOne<W>)       \
  VPGCR_KERNEL(FindFixedColumns<W>)      \
  VPGCR_KERNEL(HookTrees<W>)             \
  VPGCR_KERNEL(InvertFactors<W>)         \
  VPGCR_KERNEL(InvertFixedRows<W>)       \
  VPGCR_KERNEL(MarkCircuits<W>)          \
  VPGCR_KERNEL(MatchNodes<W>)            \
  VPGCR_KERNEL(NormaliseFactors<W>)      \
  VPGCR_KERNEL(PromoteCircuits<W>)       \
  VPGCR_KERNEL(ProposeLinks<W>)          \
  VPGCR_KERNEL(ResidualOfExactRows<W>)   \
  VPGCR_KERNEL(SampleBrokenGradients<W>) \
  VPGCR_KERNEL(SampleRowShapes<W>)       \
  VPGCR_KERNEL(TiePotentials<W>)         \
  VPGCR_KERNEL(SampleLoops<W>)           \
  VPGCR_KERNEL(SampleScaledDiagonal<W>)  \
  VPGCR_KERNEL(ScaleEntries<W>)          \
  VPGCR_KERNEL(ShortenPaths<W>)          \
  VPGCR_KERNEL(SolveBorder<W>)           \
  VPGCR_KERNEL(SubtractResponses<W>)     \
  VPGCR_KERNEL(UniteInnerRows<W>)        \
  VPGCR_KERNEL(WeighMultipliers<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

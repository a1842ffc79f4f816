#include "backend/cuda/traversal.cuh"
#include "backend/vector_kernels.hpp"
#include "preconditioners/maxwell/recovery/completeness_kernels.hpp"
#include "preconditioners/maxwell/recovery/curl_part_kernels.hpp"
#include "preconditioners/maxwell/recovery/hanging_kernels.hpp"
#include "preconditioners/maxwell/recovery/island_kernels.hpp"
#include "preconditioners/maxwell/recovery/orders_kernels.hpp"
#include "preconditioners/maxwell/recovery/recovery_kernels.hpp"
#include "preconditioners/maxwell/recovery/seed_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_graph_kernels.hpp"
#include "preconditioners/maxwell/recovery/star_set_kernels.hpp"
#include "preconditioners/maxwell/recovery/walls_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(AdvanceFront)
VPGCR_KERNEL(BalanceFront)
VPGCR_KERNEL(CloseRows)
VPGCR_KERNEL(CollectEdgeVectors)
VPGCR_KERNEL(CopyCurlValues)
VPGCR_KERNEL(CountChords)
VPGCR_KERNEL(CountDoubtfulWalls)
VPGCR_KERNEL(CountEnds)
VPGCR_KERNEL(CountOpenEdges)
VPGCR_KERNEL(CountScaledStars)
VPGCR_KERNEL(CountUnbalancedRows)
VPGCR_KERNEL(DampOpenEdges)
VPGCR_KERNEL(DropLastNodes)
VPGCR_KERNEL(ElectRoots)
VPGCR_KERNEL(ExtendToIslands)
VPGCR_KERNEL(Fill<EdgeEnds>)
VPGCR_KERNEL(FindDeepest)
VPGCR_KERNEL(FindIslands)
VPGCR_KERNEL(FlagEdgesToWalls)
VPGCR_KERNEL(FlagGaps)
VPGCR_KERNEL(FlagOrders)
VPGCR_KERNEL(FlagPartners)
VPGCR_KERNEL(FlagRimsOfGaps)
VPGCR_KERNEL(FlagSeeds)
VPGCR_KERNEL(FlagSeedsWithoutStars)
VPGCR_KERNEL(FlagStiffNodes)
VPGCR_KERNEL(FlagUncrowded)
VPGCR_KERNEL(FlagWinners)
VPGCR_KERNEL(GuessUnits)
VPGCR_KERNEL(InvertCoupledDiagonal)
VPGCR_KERNEL(KeepFactorsOffZero)
VPGCR_KERNEL(LabelWallNodes)
VPGCR_KERNEL(LeaveOutIslands)
VPGCR_KERNEL(ListEnds)
VPGCR_KERNEL(MarkTried)
VPGCR_KERNEL(MarkWholeStars)
VPGCR_KERNEL(MeasureBlurs)
VPGCR_KERNEL(MeasureStars)
VPGCR_KERNEL(PackStars)
VPGCR_KERNEL(PairSpokes)
VPGCR_KERNEL(PickWeights)
VPGCR_KERNEL(RateEdges)
VPGCR_KERNEL(ReconcileEnds)
VPGCR_KERNEL(RelaxOpenEnds)
VPGCR_KERNEL(RepresentWallEdges)
VPGCR_KERNEL(SampleOrders)
VPGCR_KERNEL(SampleSeeds)
VPGCR_KERNEL(ScaleColumns)
VPGCR_KERNEL(ScaleCurlValues)
VPGCR_KERNEL(ShortenStars)
VPGCR_KERNEL(ShrinkBubbles)
VPGCR_KERNEL(SortWallEdges)
VPGCR_KERNEL(StartAtWalls)
VPGCR_KERNEL(StartOnOpenEdges)
VPGCR_KERNEL(UnflagEdgesOfStars)
VPGCR_KERNEL(UniteWallEdges)
VPGCR_KERNEL(UniteWholeStars)

#define VPGCR_WIDE_KERNELS(W) VPGCR_KERNEL(SampleDiagonalParts<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

}  // namespace vpgcr::cuda

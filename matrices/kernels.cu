#include "backend/cuda/traversal.cuh"
#include "matrices/analysis_kernels.hpp"
#include "matrices/csr_kernels.hpp"
#include "matrices/graph_kernels.hpp"
#include "matrices/import_kernels.hpp"
#include "matrices/regions_kernels.hpp"
#include "matrices/spectral_radius_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(AssignLeaks)
VPGCR_KERNEL(CheckColumns)
VPGCR_KERNEL(ColourRound)
VPGCR_KERNEL(CompareScalings)
VPGCR_KERNEL(Convert<double, ComplexDouble>)
VPGCR_KERNEL(CountProductTerms)
VPGCR_KERNEL(ExtractRows)
VPGCR_KERNEL(FaintestLeak)
VPGCR_KERNEL(FaintestTie)
VPGCR_KERNEL(FillWholeRows)
VPGCR_KERNEL(FindFallingOffset)
VPGCR_KERNEL(FindRoots)
VPGCR_KERNEL(FindTriangles)
VPGCR_KERNEL(FirstColumn)
VPGCR_KERNEL(FlagFirstOfRepeats)
VPGCR_KERNEL(FlagLabelled)
VPGCR_KERNEL(FlagLongRows)
VPGCR_KERNEL(FlagNegative)
VPGCR_KERNEL(FlagOutsideDenseBlocks)
VPGCR_KERNEL(FlagOwnLabel)
VPGCR_KERNEL(FlagTriangle)
VPGCR_KERNEL(FlagZeros)
VPGCR_KERNEL(Flatten)
VPGCR_KERNEL(GrowCells)
VPGCR_KERNEL(InvertOrder)
VPGCR_KERNEL(JoinRows<Index>)
VPGCR_KERNEL(LengthsOfWholeRows)
VPGCR_KERNEL(ListFlagged)
VPGCR_KERNEL(LongestRow)
VPGCR_KERNEL(NarrowIndices<Index>)
VPGCR_KERNEL(NarrowIndices<std::int64_t>)
VPGCR_KERNEL(Relabel)
VPGCR_KERNEL(RepresentBand)
VPGCR_KERNEL(RowOfEachEntry)
VPGCR_KERNEL(SampleLocality)
VPGCR_KERNEL(SeedCells)
VPGCR_KERNEL(ShiftIndices)
VPGCR_KERNEL(SortShortRows)
VPGCR_KERNEL(SplitGroups)
VPGCR_KERNEL(UniteColumns)

#define VPGCR_WIDE_KERNELS(W)              \
  VPGCR_KERNEL(ClassifyRows<W>)            \
  VPGCR_KERNEL(CompareLongRows<W>)         \
  VPGCR_KERNEL(Convert<Like<W, float>, W>) \
  VPGCR_KERNEL(Convert<W, Like<W, float>>) \
  VPGCR_KERNEL(Convert<W, W>)              \
  VPGCR_KERNEL(DiagonalFactors<W>)         \
  VPGCR_KERNEL(FlagAnchors<W>)             \
  VPGCR_KERNEL(FlagNonZeros<W>)            \
  VPGCR_KERNEL(JoinRows<W>)                \
  VPGCR_KERNEL(LargestRow<W>)              \
  VPGCR_KERNEL(LargestRowSizes<W>)         \
  VPGCR_KERNEL(LargestScaledRow<W>)        \
  VPGCR_KERNEL(MeasureLeaks<W>)            \
  VPGCR_KERNEL(MeasurePieces<W>)           \
  VPGCR_KERNEL(PenaltyWeights<W>)          \
  VPGCR_KERNEL(SampleCouplings<W>)         \
  VPGCR_KERNEL(SumRepeats<W>)              \
  VPGCR_KERNEL(SurveyComponents<W>)        \
  VPGCR_KERNEL(UniteRows<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

#define VPGCR_KERNELS(T) VPGCR_KERNEL(PowerStep<T>)
VPGCR_EACH_TYPE(VPGCR_KERNELS)

}  // namespace vpgcr::cuda

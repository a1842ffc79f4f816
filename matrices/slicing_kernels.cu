#include "backend/cuda/traversal.cuh"
#include "matrices/slicing_kernels.hpp"

namespace vpgcr::cuda {

VPGCR_KERNEL(CopyLongRows<double, ComplexDouble>)
VPGCR_KERNEL(CopyLongRows<double, ComplexFloat>)
VPGCR_KERNEL(StoreColumns)

#define VPGCR_WIDE_KERNELS(W)                        \
  VPGCR_KERNEL(ApplyScaling<W>)                      \
  VPGCR_KERNEL(CopyLongRows<W, Like<W, float>>)      \
  VPGCR_KERNEL(CopyLongRows<W, W>)                   \
  VPGCR_KERNEL(HalfRowScales<W>)                     \
  VPGCR_KERNEL(StoreValues<W, Like<W, BFloat16>>)    \
  VPGCR_KERNEL(StoreValues<W, Like<W, Half>>)        \
  VPGCR_KERNEL(StoreValues<W, Like<W, float>>)       \
  VPGCR_KERNEL(StoreValues<W, W>)                    \
  VPGCR_KERNEL(RestoreRowSums<W, Like<W, BFloat16>>) \
  VPGCR_KERNEL(RestoreRowSums<W, Like<W, Half>>)
VPGCR_EACH_WIDE_TYPE(VPGCR_WIDE_KERNELS)

#define VPGCR_KERNELS(T)               \
  VPGCR_KERNEL(MultiplyLongRowPart<T>) \
  VPGCR_KERNEL(SumLongRowParts<T>)
VPGCR_EACH_TYPE(VPGCR_KERNELS)

}  // namespace vpgcr::cuda

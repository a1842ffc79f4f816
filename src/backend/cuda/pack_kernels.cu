// What a multigrid cycle launches for several right-hand sides at once.

#include "backend/cuda/sliced_product.cuh"
#include "kernels/bridge.hpp"
#include "kernels/epilogues.hpp"
#include "kernels/interleaving.hpp"
#include "kernels/vector.hpp"

namespace vpgcr::cuda {

#define VPGCR_INNER_KERNELS(T)                         \
  VPGCR_KERNEL(Narrow<Pack<T>>)                        \
  VPGCR_KERNEL(ScaleAdd<Pack<T>>)                      \
  VPGCR_KERNEL(Widen<Pack<T>>)                         \
  VPGCR_PRODUCT(Pack<T>, Combine<Pack<T>>)             \
  VPGCR_PRODUCT(Pack<T>, Residual<Pack<T>>)            \
  VPGCR_PRODUCT(Pack<T>, Store<Pack<T>>)               \
  VPGCR_PRODUCT(Pack<Wide<T>>, NarrowProduct<Pack<T>>) \
  VPGCR_PRODUCT(Pack<Wide<T>>, WidenAndAdd<Pack<T>>)
VPGCR_EACH_TYPE(VPGCR_INNER_KERNELS)

#define VPGCR_OUTER_KERNELS(W)           \
  VPGCR_KERNEL(Interleave<W>)            \
  VPGCR_KERNEL(MeasureResidual<Pack<W>>) \
  VPGCR_PRODUCT(Pack<W>, Distribute<W>)
VPGCR_EACH_WIDE_TYPE(VPGCR_OUTER_KERNELS)

}  // namespace vpgcr::cuda

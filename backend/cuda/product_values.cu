// The values of a sparse product C = A B on a known pattern. A group of lanes takes a row of A entry by
// entry, and spreads over the matching row of B. Those columns differ, so no two lanes meet in the row's
// sums, and these have a fixed order without atomics. Where rows are few, several groups share one.

#include "backend/cuda/product_values.hpp"
#include "backend/cuda/traversal.cuh"

namespace vpgcr::cuda {
namespace {

/// A group holds this many entries of C for each of its lanes. A longer row takes several passes.
constexpr int slots_per_lane = 8;

template <class V>
__device__ __forceinline__ V from_lane(V value, int lane, int lanes) {
  const auto re = __shfl_sync(whole_warp, real_part(value), lane, lanes);
  return from_parts<V>(re, is_complex<V> ? __shfl_sync(whole_warp, imaginary_part(value), lane, lanes) : 0);
}

/// Part of a row of C, in shared memory.
template <class VC>
struct RowSums {
  Index* columns;
  VC* sums;
  int count;

  __device__ __forceinline__ void add(Index column, VC term) const {
    int low = 0;
    for (int left = count; left > 1; left -= left / 2)
      low += columns[low + left / 2] <= column ? left / 2 : 0;
    if (columns[low] == column) sums[low] += term;
  }
};

/// Adds the terms of A's entries `first` to `first + lanes - 1`, as far as they are before `end`.
template <class VA, class VB, class VC>
__device__ __forceinline__ void add_terms(const CsrRef<VA>& a, const CsrRef<VB>& b, unsigned first,
                                          unsigned end, int lanes, const RowSums<VC>& row) {
  const int lane = threadIdx.x & (lanes - 1);
  const bool has_entry = first + lane < end;
  const Index inner = has_entry ? a.indices[first + lane] : 0;
  const VA own_factor = has_entry ? a.values[first + lane] : VA{};
  const Index own_begin = b.begin(inner);
  const Index own_end = has_entry ? b.end(inner) : own_begin;

  // Each entry's first terms are loaded while those of the one before are added.
  unsigned next = __shfl_sync(whole_warp, own_begin, 0, lanes) + static_cast<unsigned>(lane);
  unsigned next_end = __shfl_sync(whole_warp, own_end, 0, lanes);
  Index next_column = next < next_end ? b.indices[next] : 0;
  VB next_value = next < next_end ? b.values[next] : VB{};
  for (int k = 0; k < lanes && __any_sync(whole_warp, first + k < end); ++k) {
    const unsigned f = next;
    const unsigned f_end = next_end;
    const Index column = next_column;
    const VB value = next_value;
    const VA factor = from_lane(own_factor, k, lanes);
    next = __shfl_sync(whole_warp, own_begin, k + 1, lanes) + static_cast<unsigned>(lane);
    next_end = __shfl_sync(whole_warp, own_end, k + 1, lanes);
    if (k + 1 < lanes && next < next_end) {
      next_column = b.indices[next];
      next_value = b.values[next];
    }
    if (f < f_end) row.add(column, factor * value);
    for (unsigned rest = f + lanes; rest < f_end; rest += lanes)
      row.add(b.indices[rest], factor * b.values[rest]);
    __syncwarp();
  }
}

template <class VA, class VB, class VC>
__global__ void __launch_bounds__(block_threads)
    add_products(const int* gate, const CsrRef<VA> a, const CsrRef<VB> b, const PatternRef c, VC* values,
                 int lanes, int sharers) {
  // The spare slot of each group shifts its neighbours to other banks.
  constexpr int slots = block_threads * slots_per_lane + block_threads / 2;
  __shared__ Index all_columns[slots];
  __shared__ VC all_sums[slots];
  if (!await_turn(gate)) return;
  const int lane = threadIdx.x & (lanes - 1);
  const int group = threadIdx.x / lanes;
  const int capacity = lanes * slots_per_lane;
  const int share = group & (sharers - 1);
  const Index row = blockIdx.x * (block_threads / lanes / sharers) + group / sharers;
  const Index begin = row < c.rows ? c.begin(row) : 0;
  const Index length = row < c.rows ? c.length(row) : 0;

  for (Index done = 0; __syncthreads_or(done < length); done += capacity) {
    const RowSums<VC> part{all_columns + group * (capacity + 1), all_sums + group * (capacity + 1),
                           max(0, min(length - done, capacity))};
    for (int k = lane; k < part.count; k += lanes) {
      part.columns[k] = c.indices[begin + done + k];
      part.sums[k] = VC{};
    }
    __syncwarp();
    const unsigned end = part.count > 0 ? a.end(row) : 0;
    for (unsigned first = (part.count > 0 ? a.begin(row) : 0U) + share * lanes;
         __any_sync(whole_warp, first < end); first += sharers * lanes) {
      add_terms(a, b, first, end, lanes, part);
    }
    __syncthreads();
    for (int k = share * lanes + lane; k < part.count; k += sharers * lanes) {
      VC sum{};
      for (int other = 0; other < sharers; ++other) sum += part.sums[(other - share) * (capacity + 1) + k];
      values[begin + done + k] = sum;
    }
  }
}

}  // namespace

template <class VA, class VB, class VC>
void product_values(Context& context, const CsrRef<VA>& a, const CsrRef<VB>& b, const PatternRef& c,
                    const RowLengths& mean, VC* values) {
  if (c.rows == 0 || b.rows == 0) return;
  constexpr std::int64_t lanes_to_fill_card = 400'000;
  int lanes = 2;
  while (lanes < 32 && (lanes < 0.8 * mean.b || lanes * slots_per_lane < 1.6 * mean.c)) lanes *= 2;
  int sharers = 1;
  while (sharers * lanes < std::min<double>(block_threads, mean.a) &&
         std::int64_t{c.rows} * lanes * sharers < lanes_to_fill_card) {
    sharers *= 2;
  }
  const int rows_each = block_threads / lanes / sharers;
  start_kernel(CudaContext::of(context), add_products<VA, VB, VC>, (c.rows + rows_each - 1) / rows_each, a, b,
               c, values, lanes, sharers);
}

#define VPGCR_INSTANTIATE(VA, VB, VC)                                                             \
  template void product_values(Context&, const CsrRef<VA>&, const CsrRef<VB>&, const PatternRef&, \
                               const RowLengths&, VC*);
VPGCR_INSTANTIATE(double, double, double)
VPGCR_INSTANTIATE(ComplexDouble, double, ComplexDouble)
VPGCR_INSTANTIATE(double, ComplexDouble, ComplexDouble)
VPGCR_INSTANTIATE(ComplexDouble, ComplexDouble, ComplexDouble)

}  // namespace vpgcr::cuda

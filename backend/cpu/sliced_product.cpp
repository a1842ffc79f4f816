// The CPU's matrix product: the 32 lanes of a slice are the lanes of the vector unit.
//
// This file is compiled once for each instruction set, into a namespace of that name. It must call nothing
// that is not inlined, or the linker could hand its wider code to the others.

#include "backend/cpu/sliced_product.hpp"

#ifdef __AVX2__
#include <immintrin.h>
#endif

namespace vpgcr::cpu::VPGCR_INSTRUCTION_SET {
namespace {

/// A core's own prefetcher stops at each page, and keeps too few loads in flight to fill its share of the
/// bus.
constexpr int prefetch_distance = 16 * slice_lanes;

template <class Item>
VPGCR_HD void prefetch_lines(const Item* lanes) {
  for (std::size_t line = 0; line < slice_lanes * sizeof(Item); line += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(lanes) + line);
}

/// `shifts` has for each segment its start, less its number in the place where a packed column has it.
VPGCR_HD void unpack_columns(const std::uint16_t* packed, const Index* shifts, Index* columns) {
#if defined(__AVX512F__)
  const __m512i table = _mm512_loadu_si512(shifts);
  for (int lane = 0; lane < slice_lanes; lane += 16) {
    const __m512i own = _mm512_maskz_cvtepu16_epi32(
        0xFFFF, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(packed + lane)));
    const __m512i shift =
        _mm512_maskz_permutexvar_epi32(0xFFFF, _mm512_maskz_srli_epi32(0xFFFF, own, segment_bits), table);
    _mm512_storeu_si512(columns + lane, _mm512_add_epi32(own, shift));
  }
#elif defined(__AVX2__)
  const __m256 low = _mm256_loadu_ps(reinterpret_cast<const float*>(shifts));
  const __m256 high = _mm256_loadu_ps(reinterpret_cast<const float*>(shifts + 8));
  for (int lane = 0; lane < slice_lanes; lane += 8) {
    const __m256i own =
        _mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(packed + lane)));
    const __m256i segment = _mm256_srli_epi32(own, segment_bits);
    const __m256 shift =
        _mm256_blendv_ps(_mm256_permutevar8x32_ps(low, segment), _mm256_permutevar8x32_ps(high, segment),
                         _mm256_castsi256_ps(_mm256_slli_epi32(own, 16)));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(columns + lane),
                        _mm256_add_epi32(own, _mm256_castps_si256(shift)));
  }
#else
  for (int lane = 0; lane < slice_lanes; ++lane)
    columns[lane] = shifts[packed[lane] >> segment_bits] + packed[lane];
#endif
}

#if defined(__AVX2__) && !defined(__AVX512F__)
template <class T>
VPGCR_HD __m256 broadcast(const T* item) {
  if constexpr (sizeof(T) == 4) {
    return _mm256_broadcast_ss(item);
  } else {
    double bits = 0;
    __builtin_memcpy(&bits, item, sizeof bits);
    return _mm256_castpd_ps(_mm256_set1_pd(bits));
  }
}

/// Two entries of x in turns, all along the register.
template <class T>
VPGCR_HD __m256 gather_two(const T* x, const Index* columns) {
  std::uint64_t both = 0;
  __builtin_memcpy(&both, columns, sizeof both);
  return _mm256_blend_ps(broadcast(x + (both & 0xFFFFFFFFU)), broadcast(x + (both >> 32)),
                         sizeof(T) == 4 ? 0xAA : 0xCC);
}

/// As many as fill half a register, in both halves.
template <class T>
VPGCR_HD __m256 gather_half(const T* x, const Index* columns) {
  if constexpr (sizeof(T) == 4) {
    return _mm256_blend_ps(gather_two(x, columns), gather_two(x, columns + 2), 0xCC);
  } else {
    return gather_two(x, columns);
  }
}
#endif

/// Compilers avoid gather instructions unless they know the processor. With AVX-512 they win clearly. With
/// AVX2, blends do, since a core has more ports for them than for the compiler's insertions.
template <class T>
VPGCR_HD void gather(const T* x, const Index* columns, T* __restrict out) {
#ifdef __AVX512F__
  if constexpr (sizeof(T) == 4) {
    for (int lane = 0; lane < slice_lanes; lane += 16) {
      _mm512_storeu_ps(out + lane, _mm512_mask_i32gather_ps(_mm512_setzero_ps(), 0xFFFF,
                                                            _mm512_loadu_si512(columns + lane), x, 4));
    }
    return;
  } else if constexpr (sizeof(T) == 8) {
    for (int lane = 0; lane < slice_lanes; lane += 8) {
      const __m256i own = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(columns + lane));
      _mm512_storeu_pd(out + lane, _mm512_mask_i32gather_pd(_mm512_setzero_pd(), 0xFF, own, x, 8));
    }
    return;
  }
#elif defined(__AVX2__)
  if constexpr (sizeof(T) <= 8) {
    constexpr int half = 16 / sizeof(T);
    for (int lane = 0; lane < slice_lanes; lane += 2 * half) {
      _mm256_storeu_ps(
          reinterpret_cast<float*>(out + lane),
          _mm256_blend_ps(gather_half(x, columns + lane), gather_half(x, columns + lane + half), 0xF0));
    }
    return;
  }
#endif
  for (int lane = 0; lane < slice_lanes; ++lane) out[lane] = x[columns[lane]];
}

/// Complex vectors are taken as real ones of twice the length, so that no loop has to shuffle their parts
/// apart.
template <class Stored, class T>
struct SliceSums {
  using R = Real<T>;
  static constexpr int count = slice_lanes * parts<T>;
  R direct[count] = {};                            ///< Of a.re x.re and a.im x.im, or of a x.re and a x.im.
  R crossed[is_complex<Stored> ? count : 1] = {};  ///< Of a.re x.im and a.im x.re.

  VPGCR_HD void add(const Stored* values, const T* vector, const Index* columns) {
    T gathered[slice_lanes];
    gather(vector, columns, gathered);
    const auto* a = reinterpret_cast<const Real<Stored>*>(values);
    const auto* x = reinterpret_cast<const R*>(gathered);
    if constexpr (is_complex<Stored> == is_complex<T>) {
      for (int i = 0; i < count; ++i) direct[i] += decode(a[i]) * x[i];
    }
    if constexpr (is_complex<T>) {
      for (int lane = 0; lane < slice_lanes; ++lane) {
        for (int part = 0; part < 2; ++part) {
          const int i = 2 * lane + part;
          if constexpr (is_complex<Stored>) {
            crossed[i] += decode(a[i]) * x[2 * lane + 1 - part];
          } else {
            direct[i] += decode(a[lane]) * x[i];
          }
        }
      }
    }
  }

  VPGCR_HD T of(int lane) const {
    if constexpr (is_complex<Stored>) {
      return {direct[2 * lane] - direct[2 * lane + 1], crossed[2 * lane] + crossed[2 * lane + 1]};
    } else {
      return from_parts<T>(direct[parts<T> * lane], direct[parts<T> * (lane + 1) - 1]);
    }
  }
};

/// A pack fills a vector register by itself, so each lane's is added where it lies, with no gather.
template <class Stored, class T>
struct SliceSums<Stored, Pack<T>> {
  Pack<T> sums[slice_lanes] = {};

  VPGCR_HD void add(const Stored* values, const Pack<T>* x, const Index* columns) {
    decltype(decode(*values)) decoded[slice_lanes];
    for (int lane = 0; lane < slice_lanes; ++lane) decoded[lane] = decode(values[lane]);
    for (int lane = 0; lane < slice_lanes; ++lane) sums[lane] += decoded[lane] * x[columns[lane]];
  }
  VPGCR_HD Pack<T> of(int lane) const { return sums[lane]; }
};

template <class Stored, class V>
void multiply_slice(const LayoutRef& layout, const Stored* values, Index slice, const V* x, V* products) {
  const std::uint16_t* segments = layout.segments_of(slice);
  const std::uint16_t* packed = layout.columns + layout.start(slice);
  const std::uint16_t* upper =
      segments[0] == wide_slice_mark ? layout.wide_columns + layout.wide_start(slice) : nullptr;
  values += layout.start(slice);
  Index shifts[slice_segments];
  for (int s = 0; s < slice_segments; ++s) shifts[s] = (segments[s] - s) * (1 << segment_bits);

  SliceSums<Stored, V> sums;
  // Columns are unpacked a step before their use, since a load right behind its store would wait for it.
  alignas(64) Index in_turns[2][slice_lanes];
  for (int k = -1, width = layout.width(slice); k < width; ++k) {
    if (const int next = k + 1, first = next * slice_lanes; next < width) {
      Index* columns = in_turns[next & 1];
      prefetch_lines(packed + first + prefetch_distance);
      if (upper) {
        for (int lane = 0; lane < slice_lanes; ++lane)
          columns[lane] = upper[first + lane] << 16 | packed[first + lane];
      } else {
        unpack_columns(packed + first, shifts, columns);
      }
      // The rows' last columns are where x is first read, and the next window reads on from there.
      if (next + 1 == width)
        prefetch_lines(x + columns[0] + window_lanes + slice % window_slices * slice_lanes);
    }
    if (k < 0) continue;
    prefetch_lines(values + prefetch_distance);
    sums.add(values, x, in_turns[k & 1]);
    values += slice_lanes;
  }
  for (int lane = 0; lane < slice_lanes; ++lane)
    products[layout.row_order[slice * slice_lanes + lane]] = sums.of(lane);
}

}  // namespace

template <class V>
void multiply_window(const SlicedRef<Item<V>>& shared, Index window, const V* x, V* __restrict products) {
  const SlicedRef<Item<V>> matrix = shared;
  with_entry_type(matrix, [&]<class Stored>(Stored) {
    for (Index slice = window * window_slices; slice < (window + 1) * window_slices; ++slice) {
      multiply_slice(matrix.layout, static_cast<const Stored*>(matrix.values), slice, x, products);
    }
  });
  const Index first = window * window_lanes;
  for (int i = 0, count = smaller(window_lanes, matrix.layout.rows - first); i < count; ++i) {
    products[i] = matrix.complete(first + i, products[i], x);
  }
}

#define VPGCR_INSTANTIATE(T)                                                                  \
  template void multiply_window(const SlicedRef<T>&, Index, const T*, std::add_pointer_t<T>); \
  template void multiply_window(const SlicedRef<T>&, Index, const Pack<T>*, Pack<T>*);
VPGCR_EACH_TYPE(VPGCR_INSTANTIATE)

}  // namespace vpgcr::cpu::VPGCR_INSTRUCTION_SET

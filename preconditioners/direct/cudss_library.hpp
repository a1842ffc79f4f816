#pragma once

// The part of cuDSS 1.x's binary interface that we use. The build needs nothing of cuDSS, which is not free
// to bundle.

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <cstdint>
#include <string>

namespace vpgcr::cudss {

/// A handle, a configuration, a factorisation's data or a matrix.
using Object = void*;

namespace code {
inline constexpr int success = 0, allocation_failed = 2;
inline constexpr int matching = 3, no_matching = 0;
inline constexpr int entries = 1, given_order = 9, memory_estimates = 13, given_tree = 21,
                     interrupt_flag = 23;
inline constexpr int analyse = 3, factorise = 4, substitute = 0x3f0;
inline constexpr int general = 0, symmetric = 1, whole = 0, upper_triangle = 2, from_zero = 0, by_columns = 0;
}  // namespace code

struct Allocator {
  void* owner;
  int (*allocate)(void* owner, void** memory, std::size_t bytes, cudaStream_t stream);
  int (*release)(void* owner, void* memory, std::size_t bytes, cudaStream_t stream);
  char name[64];
};

struct Library {
  int (*create)(Object*) = nullptr;
  int (*destroy)(Object) = nullptr;
  int (*set_stream)(Object, cudaStream_t) = nullptr;
  int (*set_allocator)(Object, const Allocator*) = nullptr;
  int (*set_threading_layer)(Object, const char*) = nullptr;
  int (*create_config)(Object*) = nullptr;
  int (*destroy_config)(Object) = nullptr;
  int (*set_config)(Object, int, const void*, std::size_t) = nullptr;
  int (*create_data)(Object, Object*) = nullptr;
  int (*destroy_data)(Object, Object) = nullptr;
  int (*set_data)(Object, Object, int, const void*, std::size_t) = nullptr;
  int (*get_data)(Object, Object, int, void*, std::size_t, std::size_t*) = nullptr;
  int (*create_dense)(Object*, std::int64_t, std::int64_t, std::int64_t, const void*, cudaDataType_t,
                      int) = nullptr;
  int (*create_sparse)(Object*, std::int64_t, std::int64_t, std::int64_t, const void*, const void*,
                       const void*, const void*, cudaDataType_t, cudaDataType_t, cudaDataType_t, int, int,
                       int) = nullptr;
  int (*set_values)(Object, const void*) = nullptr;
  int (*destroy_matrix)(Object) = nullptr;
  int (*execute)(Object, int, Object, Object, Object, Object, Object) = nullptr;
  std::string threading_layer;  ///< The file that lets its own ordering use threads.
  std::string fault;            ///< Empty if all were found.
};

const Library& library();

}  // namespace vpgcr::cudss

#include "bench/peers/hypre_objects.hpp"

#include <_hypre_parcsr_mv.h>

#include <map>
#include <numeric>

#ifdef HYPRE_USING_CUDA
#include <cuda_runtime_api.h>
#endif

#include "backend/vectors.hpp"
#include "vpgcr/error.hpp"

namespace vpgcr::bench::hypre {
namespace {

static_assert(sizeof(HYPRE_BigInt) == sizeof(Index) && sizeof(HYPRE_Complex) == sizeof(double));

#ifdef HYPRE_USING_CUDA
/// hypre works on one stream, so a freed block can be handed out again at once.
struct Pool {
  std::multimap<std::size_t, void*> idle;
  std::map<void*, std::size_t> sizes;

  static Pool& instance() {
    static Pool pool;
    return pool;
  }

  void* take(std::size_t bytes) {
    void* memory = nullptr;
    if (const auto fit = idle.lower_bound(bytes); fit != idle.end() && fit->first <= 2 * bytes + 4096) {
      memory = fit->second;
      idle.erase(fit);
      return memory;
    }
    if (cudaMalloc(&memory, bytes) != cudaSuccess) {
      cudaGetLastError();
      for (const auto& block : std::exchange(idle, {})) cudaFree(block.second);
      cudaMalloc(&memory, bytes);
    }
    sizes[memory] = bytes;
    return memory;
  }
};
#endif

void check(HYPRE_Int error) {
  if (error != 0) throw Error(ErrorCode::device_failure, "hypre refused a matrix or a vector");
}

}  // namespace

void start() {
  static bool started = false;
  if (std::exchange(started, true)) return;
#ifndef HYPRE_SEQUENTIAL
  MPI_Init(nullptr, nullptr);
  std::atexit([] { MPI_Finalize(); });
#endif
  HYPRE_Init();
#ifdef HYPRE_USING_CUDA
  hypre_SetUserDeviceMalloc([](void** memory, std::size_t bytes) { *memory = Pool::instance().take(bytes); });
  hypre_SetUserDeviceMfree(
      [](void* memory) { Pool::instance().idle.emplace(Pool::instance().sizes.at(memory), memory); });
  HYPRE_SetMemoryLocation(HYPRE_MEMORY_DEVICE);
  HYPRE_SetExecutionPolicy(HYPRE_EXEC_DEVICE);
  HYPRE_SetSpMVUseVendor(0);
  HYPRE_SetSpGemmUseVendor(0);
  HYPRE_SetUseGpuRand(1);
#endif
}

MPI_Comm communicator() { return hypre_MPI_COMM_WORLD; }

void synchronize() {
#ifdef HYPRE_USING_CUDA
  cudaDeviceSynchronize();
#endif
}

Matrix::Matrix(Context& context, const CsrView<double>& host) {
  HYPRE_ClearAllErrors();
  HYPRE_IJMatrix matrix = nullptr;
  check(HYPRE_IJMatrixCreate(communicator(), 0, host.rows - 1, 0, host.columns - 1, &matrix));
  matrix_ = {matrix, HYPRE_IJMatrixDestroy};
  std::vector<Index> host_lengths(host.rows);
  for (Index row = 0; row < host.rows; ++row)
    host_lengths[row] = host.row_offsets[row + 1] - host.row_offsets[row];
  check(HYPRE_IJMatrixSetObjectType(matrix, HYPRE_PARCSR));
  if (!on_gpu) check(HYPRE_IJMatrixSetRowSizes(matrix, host_lengths.data()));
  check(HYPRE_IJMatrixInitialize(matrix));

  auto lengths = Buffer<Index>::from_host(context, host_lengths);
  const Buffer<Index> rows = sequence(context, host.rows);
  const auto columns = Buffer<Index>::from_caller(context, host.column_indices);
  const auto values = Buffer<double>::from_caller(context, host.values);
  context.synchronize();
  check(
      HYPRE_IJMatrixSetValues(matrix, host.rows, lengths.data(), rows.data(), columns.data(), values.data()));
  check(HYPRE_IJMatrixAssemble(matrix));
  synchronize();
}

HYPRE_ParCSRMatrix Matrix::get() const {
  void* object = nullptr;
  HYPRE_IJMatrixGetObject(matrix_.get(), &object);
  return static_cast<HYPRE_ParCSRMatrix>(object);
}

Vector::Vector(Index size) {
  HYPRE_ClearAllErrors();
  HYPRE_IJVector vector = nullptr;
  check(HYPRE_IJVectorCreate(communicator(), 0, size - 1, &vector));
  vector_ = {vector, HYPRE_IJVectorDestroy};
  check(HYPRE_IJVectorSetObjectType(vector, HYPRE_PARCSR));
  check(HYPRE_IJVectorInitialize(vector));
  check(HYPRE_IJVectorAssemble(vector));
  synchronize();
}

Vector::Vector(Context& context, std::span<const double> host) : Vector(static_cast<Index>(host.size())) {
  context.upload(data(), host.data(), host.size_bytes());
  context.synchronize();
}

HYPRE_ParVector Vector::get() const {
  void* object = nullptr;
  HYPRE_IJVectorGetObject(vector_.get(), &object);
  return static_cast<HYPRE_ParVector>(object);
}

double* Vector::data() const { return hypre_VectorData(hypre_ParVectorLocalVector(get())); }

}  // namespace vpgcr::bench::hypre

#include "tests/api/gpu_memory.hpp"

#include <stdexcept>

#ifdef VPGCR_WITH_CUDA
#include <cuda_runtime_api.h>

#include <thread>

namespace vpgcr::test {
namespace {

void check(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

}  // namespace

double free_gpu_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  return cudaMemGetInfo(&free, &total) == cudaSuccess ? static_cast<double>(free) : 0;
}

SlowStream::SlowStream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  stream_ = {stream, cudaStreamDestroy};
}

void* SlowStream::send(const void* values, std::size_t bytes) {
  const auto stream = static_cast<cudaStream_t>(handle());
  const auto allocate = [&] {
    void* memory = nullptr;
    check(cudaMalloc(&memory, bytes));
    return arrays_.emplace_back(memory, cudaFree).get();
  };
  void* staged = allocate();
  void* array = allocate();
  check(cudaMemcpy(staged, values, bytes, cudaMemcpyHostToDevice));
  check(cudaMemset(array, 0xFF, bytes));
  check(cudaStreamSynchronize(nullptr));
  check(cudaLaunchHostFunc(
      stream, [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(20)); }, nullptr));
  check(cudaMemcpyAsync(array, staged, bytes, cudaMemcpyDeviceToDevice, stream));
  return array;
}

void SlowStream::fetch(void* values, const void* array, std::size_t bytes) {
  check(cudaMemcpy(values, array, bytes, cudaMemcpyDeviceToHost));
}

}  // namespace vpgcr::test
#else
namespace vpgcr::test {

double free_gpu_bytes() { return 0; }
SlowStream::SlowStream() { throw std::logic_error("this build has no CUDA"); }
void* SlowStream::send(const void* /*values*/, std::size_t /*bytes*/) { return nullptr; }
void SlowStream::fetch(void* /*values*/, const void* /*array*/, std::size_t /*bytes*/) {}

}  // namespace vpgcr::test
#endif

#pragma once

// What a program with CUDA code of its own does. Without a GPU, the tests that use it skip.

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

namespace vpgcr::test {

/// 0 without a GPU.
double free_gpu_bytes();

/// A stream that lags behind the host, and arrays that are filled on it.
class SlowStream {
 public:
  SlowStream();

  [[nodiscard]] void* handle() const { return stream_.get(); }

  /// The array holds NaNs, or indices of -1, until the stream gets to the copy.
  template <class T>
  std::span<T> send(const std::vector<T>& values) {
    return {static_cast<T*>(send(values.data(), values.size() * sizeof(T))), values.size()};
  }

  template <class T>
  std::vector<T> fetch(std::span<T> array) {
    std::vector<T> values(array.size());
    fetch(values.data(), array.data(), array.size_bytes());
    return values;
  }

 private:
  void* send(const void* values, std::size_t bytes);
  void fetch(void* values, const void* array, std::size_t bytes);

  std::vector<std::shared_ptr<void>> arrays_;
  std::shared_ptr<void> stream_;
};

}  // namespace vpgcr::test

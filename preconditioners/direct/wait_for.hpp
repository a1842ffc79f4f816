#pragma once

#include <chrono>
#include <future>

namespace vpgcr {

/// Starts a library's long call on a thread of its own, or defers it if there is no thread to be had.
template <class Work>
std::future<void> start_in_background(Work work) {
  return std::async(std::launch::async | std::launch::deferred, std::move(work));
}

/// Calls `meanwhile` now and then, until `work` is done. Either may throw.
template <class Meanwhile>
void wait_for(std::future<void>& work, const Meanwhile& meanwhile) {
  while (work.wait_for(std::chrono::milliseconds(20)) == std::future_status::timeout) meanwhile();
  work.get();
}

}  // namespace vpgcr

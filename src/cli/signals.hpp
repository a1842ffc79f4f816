#pragma once

// Ctrl-C, and the SIGTERM of a batch system.

#include <csignal>
#include <functional>

namespace vpgcr::cli {

/// From now on, a signal that ends the program first removes the file that is half written.
void clean_up_on_signals();

void record_cancelled_solve();
/// A cancelled factorisation may run on in a thread of its own, which a normal exit would wait for. So this
/// ends the program at once if a solve was cancelled. Every file must be closed or removed by then.
void exit_if_cancelled(int status);

/// While it lives, both signals call `cancel` and let the program go on. A second Ctrl-C ends it; a second
/// SIGTERM does not, since `timeout` and batch systems send it to the process and again to its group.
class CancelOnSignal {
 public:
  explicit CancelOnSignal(std::function<void()> cancel);
  CancelOnSignal(const CancelOnSignal&) = delete;
  CancelOnSignal& operator=(const CancelOnSignal&) = delete;
  ~CancelOnSignal();

 private:
  std::function<void()> cancel_;
  struct sigaction on_interrupt_ {};
  struct sigaction on_termination_ {};
};

}  // namespace vpgcr::cli

#pragma once

#include <atomic>
#include <csignal>
#include <functional>
#include <thread>

namespace vpgcr::python {

/// Python's handler of Ctrl-C only sets a flag, which nobody reads during a solve. While this object lives,
/// `action` runs before that handler. For the main thread only, where a callback may nest one in another.
class OnInterrupt {
 public:
  explicit OnInterrupt(std::function<void()> action) : action_(std::move(action)), outer_(innermost) {
    sigaction(SIGINT, nullptr, &found_);
    const bool is_pythons = !(found_.sa_flags & SA_SIGINFO) && found_.sa_handler != SIG_DFL &&
                            found_.sa_handler != SIG_IGN && found_.sa_handler != handle;
    innermost = this;
    if (!is_pythons) return;
    pythons_handler = found_.sa_handler;
    struct sigaction ours = found_;
    ours.sa_handler = handle;
    sigaction(SIGINT, &ours, nullptr);
  }
  OnInterrupt(const OnInterrupt&) = delete;
  OnInterrupt& operator=(const OnInterrupt&) = delete;

  ~OnInterrupt() {
    struct sigaction now {};
    sigaction(SIGINT, nullptr, &now);
    // A handler that a callback has set meanwhile must stay.
    if (now.sa_handler == handle) sigaction(SIGINT, &found_, nullptr);
    innermost = outer_;
    // The signal may have gone to another thread, which is still using this object.
    while (handlers_running > 0) std::this_thread::yield();
  }

 private:
  static void handle(int signal) {
    ++handlers_running;
    if (const OnInterrupt* scope = innermost) scope->action_();
    pythons_handler.load()(signal);
    --handlers_running;
  }

  static inline std::atomic<const OnInterrupt*> innermost = nullptr;
  static inline std::atomic<void (*)(int)> pythons_handler = nullptr;
  static inline std::atomic<int> handlers_running = 0;

  std::function<void()> action_;
  const OnInterrupt* outer_;
  struct sigaction found_ {};
};

}  // namespace vpgcr::python

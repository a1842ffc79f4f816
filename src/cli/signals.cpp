#include "cli/signals.hpp"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "matrices/io/output_file.hpp"

namespace vpgcr::cli {
namespace {

std::atomic<const std::function<void()>*> cancel_solve = nullptr;
std::atomic<int> handlers_running = 0;
std::atomic<bool> was_interrupted = false;
bool has_cancelled_solve = false;

/// Returns what it replaces.
struct sigaction set_handler(int signal, void (*handler)(int)) {
  struct sigaction action {};
  struct sigaction previous {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(signal, &action, &previous);
  return previous;
}

/// By the signal itself, so that a shell or a batch system sees the cause.
void end_program(int signal) {
  io::OutputFile::remove_unfinished();
  set_handler(signal, SIG_DFL);
  std::raise(signal);
}

void cancel_or_end(int signal) {
  if (signal == SIGINT && was_interrupted.exchange(true)) return end_program(signal);
  ++handlers_running;
  if (const auto* cancel = cancel_solve.load()) (*cancel)();
  --handlers_running;
}

}  // namespace

void clean_up_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGXCPU, SIGXFSZ}) {
    struct sigaction inherited {};
    sigaction(signal, nullptr, &inherited);
    // As under nohup.
    if (inherited.sa_handler != SIG_IGN) set_handler(signal, end_program);
  }
}

void record_cancelled_solve() { has_cancelled_solve = true; }

void exit_if_cancelled(int status) {
  if (!has_cancelled_solve) return;
  std::fflush(nullptr);
  std::_Exit(status);
}

CancelOnSignal::CancelOnSignal(std::function<void()> cancel) : cancel_(std::move(cancel)) {
  cancel_solve = &cancel_;
  on_interrupt_ = set_handler(SIGINT, cancel_or_end);
  on_termination_ = set_handler(SIGTERM, cancel_or_end);
}

CancelOnSignal::~CancelOnSignal() {
  sigaction(SIGINT, &on_interrupt_, nullptr);
  sigaction(SIGTERM, &on_termination_, nullptr);
  cancel_solve = nullptr;
  // The signal may have gone to another thread, which is still using the solver.
  while (handlers_running > 0) std::this_thread::yield();
}

}  // namespace vpgcr::cli

#pragma once

#include <Python.h>
#include <unistd.h>

namespace vpgcr::python {

/// Runs calls of Python's C interface that may take the GIL. While it exits, Python before 3.14 ends a daemon
/// thread there by unwinding its stack, which aborts the process from within C++. So the thread stays here.
template <class Calls>
void parking_at_exit(const Calls& calls) noexcept {
  try {
    calls();
  } catch (...) {
    for (;;) pause();
  }
}

template <class Work>
auto without_gil(const Work& work) {
  struct Released {
    PyThreadState* thread = PyEval_SaveThread();
    ~Released() {
      parking_at_exit([&] { PyEval_RestoreThread(thread); });
    }
  } const released;
  return work();
}

}  // namespace vpgcr::python

// Inside the plug-in errors are exceptions. PETSc's codes become exceptions in `check`, and go back in
// `guarded`.
#pragma once

#include <petscsys.h>

#include <functional>
#include <string>

#include "vpgcr/error.hpp"

namespace vpgcr::petsc {

/// An error that PETSc has already reported.
struct Failure {
  PetscErrorCode code;
};

inline void check(PetscErrorCode code) {
  if (code) throw Failure{code};
}
void check_mpi(int code);

[[noreturn]] inline void refuse(const std::string& message, ErrorCode code = ErrorCode::invalid_input) {
  throw Error(code, message);
}

/// Raises the exception that is being handled as a PETSc error.
PetscErrorCode raise_current(const char* function) noexcept;

template <class Work>
PetscErrorCode guarded(const char* function, const Work& work) noexcept {
  try {
    work();
    return PetscErrorCode{};
  } catch (...) {
    return raise_current(function);
  }
}

/// Runs work that does not communicate. If it throws an Error on any rank, all throw it, so none is left
/// waiting.
void together(MPI_Comm comm, const std::function<void()>& work);

/// From the first rank of `comm`, on standard error.
void warn(MPI_Comm comm, const std::string& message);

/// With two digits.
std::string short_number(double value);

}  // namespace vpgcr::petsc

#include "errors.hpp"

#include <array>
#include <cstdio>

#include "objects.hpp"

namespace vpgcr::petsc {
namespace {

PetscErrorCode petsc_code(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_input:
    case ErrorCode::invalid_option:
      return PETSC_ERR_ARG_WRONG;
    case ErrorCode::no_device:
      return PETSC_ERR_GPU_RESOURCE;
    case ErrorCode::device_failure:
      return PETSC_ERR_GPU;
    case ErrorCode::out_of_memory:
      // PETSC_ERR_MEM would make PETSc print its own account of memory in place of the message.
    default:
      return PETSC_ERR_LIB;
  }
}

}  // namespace

void check_mpi(int code) {
  if (code != MPI_SUCCESS) throw std::runtime_error("MPI failed with the code " + std::to_string(code));
}

PetscErrorCode raise_current(const char* function) noexcept {
  const auto raise = [&](PetscErrorCode code, PetscErrorType type, const char* message) {
    return PetscError(PETSC_COMM_SELF, __LINE__, function, __FILE__, code, type, "vpgcr: %s", message);
  };
  try {
    throw;
  } catch (const Failure& failure) {
    return raise(failure.code, PETSC_ERROR_REPEAT, "");
  } catch (const Error& error) {
    return raise(petsc_code(error.code()), PETSC_ERROR_INITIAL, error.what());
  } catch (const std::bad_alloc&) {
    return raise(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, "out of host memory");
  } catch (const std::exception& error) {
    return raise(PETSC_ERR_LIB, PETSC_ERROR_INITIAL, error.what());
  }
}

void together(MPI_Comm comm, const std::function<void()>& work) {
  const int ranks = size_of(comm);
  if (ranks == 1) return work();
  int first_failed = ranks;
  int code = 0;
  std::array<char, 1024> message{};
  try {
    work();
  } catch (const Error& error) {
    first_failed = rank_in(comm);
    code = static_cast<int>(error.code());
    std::snprintf(message.data(), message.size(), "on rank %d, %s", first_failed, error.what());
  }
  check_mpi(MPI_Allreduce(MPI_IN_PLACE, &first_failed, 1, MPI_INT, MPI_MIN, comm));
  if (first_failed == ranks) return;
  check_mpi(MPI_Bcast(&code, 1, MPI_INT, first_failed, comm));
  check_mpi(MPI_Bcast(message.data(), static_cast<int>(message.size()), MPI_CHAR, first_failed, comm));
  refuse(message.data(), static_cast<ErrorCode>(code));
}

void warn(MPI_Comm comm, const std::string& message) {
  check(PetscFPrintf(comm, PETSC_STDERR, "vpgcr: warning: %s\n", message.c_str()));
}

std::string short_number(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.2g", value);
  return text.data();
}

}  // namespace vpgcr::petsc

// What PETSc calls when -dll_append loads the library.

#include <cstdio>

#include "host_types.hpp"
#include "pc_type.hpp"
#include "placement.hpp"

namespace vpgcr::petsc {
namespace {

/// Another PETSc lays out its objects differently, and would crash the plug-in at some later point. So this
/// uses only calls that are alike in all of them.
bool program_has_this_petsc() {
  // A program that keeps its PETSc's symbols to itself leaves the plug-in with a second one, never started.
  if (PETSC_COMM_WORLD == MPI_COMM_NULL) return false;
  PetscDataType scalar = PETSC_DATATYPE_UNKNOWN;
  PetscBool found = PETSC_FALSE;
  std::size_t index_bytes = 0;
  check(PetscDataTypeFromString("scalar", &scalar, &found));
  check(PetscDataTypeGetSize(PETSC_INT, &index_bytes));
  if (scalar != PETSC_SCALAR || index_bytes != sizeof(PetscInt)) return false;
  PetscInt major = 0;
  PetscInt minor = 0;
  check(PetscGetVersionNumber(&major, &minor, nullptr, nullptr));
  return major == PETSC_VERSION_MAJOR && minor == PETSC_VERSION_MINOR;
}

std::string mismatch() {
  return "this libvpgcr_petsc.so is for PETSc " + std::to_string(PETSC_VERSION_MAJOR) + "." +
         std::to_string(PETSC_VERSION_MINOR) + " with " + (PetscDefined(USE_COMPLEX) ? "complex" : "real") +
         " scalars and " + std::to_string(8 * sizeof(PetscInt)) +
         "-bit indices, but the program uses another. Load the one that was built for it";
}

}  // namespace
}  // namespace vpgcr::petsc

// PETSc forms this name from the file's.
extern "C" [[gnu::visibility("default")]] PetscErrorCode PetscDLLibraryRegister_vpgcr_petsc() {
  using namespace vpgcr::petsc;
  bool fits = false;
  const PetscErrorCode code = guarded(__func__, [&] {
    fits = program_has_this_petsc();
    if (!fits) return;
    find_place_on_node();
    check(PCRegister("vpgcr", create_vpgcr));
    extend_host_types();
  });
  if (code || fits) return code;
  // Not through PETSc, which may be the one that was never started.
  std::fprintf(stderr, "vpgcr: %s\n", mismatch().c_str());
  return PETSC_ERR_ARG_INCOMP;
}

// The PC type vpgcr.
#pragma once

#include "objects.hpp"

namespace vpgcr::petsc {

PetscErrorCode create_vpgcr(PC pc);
/// For a PC whose type is named hypre.
PetscErrorCode create_vpgcr_as_hypre(PC pc);

/// Under either name.
bool is_vpgcr(PC pc);

}  // namespace vpgcr::petsc

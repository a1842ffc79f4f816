// A method that is not flexible, such as PETSc's default GMRES, applies the PC to b, and then to a multiple
// of A times the result. Solving that anew would double the work. If A is singular it would also give another
// of the solutions, and the method would never converge.
#pragma once

#include "objects.hpp"

namespace vpgcr::petsc {

/// All that is collective.
class FirstSolution {
 public:
  FirstSolution(Mat a, Vec z) {
    check(VecDuplicate(z, z_.out()));
    check(VecDuplicate(z, a_z_.out()));
    check(VecCopy(z, z_));
    check(MatMult(a, z, a_z_));
  }

  /// Whether a multiple of it solves A z = r to the tolerance. Overwrites `z`, if so with that multiple.
  bool answers(Vec r, Vec z, double tolerance) const {
    PetscScalar product = 0;
    PetscReal square = 0;
    check(VecDotNorm2(r, a_z_, &product, &square));
    const PetscScalar factor = square > 0 ? product / square : 0;
    check(VecWAXPY(z, -factor, a_z_, r));
    if (!(norm_of(z) <= tolerance * norm_of(r))) return false;
    check(VecAXPBY(z, factor, 0, z_));
    return true;
  }

 private:
  Owned<Vec> z_;
  Owned<Vec> a_z_;
};

}  // namespace vpgcr::petsc

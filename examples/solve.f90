! Solves a system of three unknowns, from the upper triangle in compressed rows.
program solve
  use vpgcr
  implicit none
  integer, target :: offsets(4) = [1, 3, 5, 6], indices(5) = [1, 2, 2, 3, 3]
  double precision, target :: values(5) = [2, -1, 2, -1, 2]
  double precision :: b(3) = [0, 0, 4], x(3)
  type(vpgcr_solver) :: solver

  call vpgcr_create(solver, "tolerance=1e-10 storage=upper")
  call vpgcr_compute(solver, vpgcr_view(offsets, indices, values))
  call vpgcr_solve(solver, b, x)
  if (.not. vpgcr_converged(solver)) error stop "not converged"
  print '(a, 3f6.3)', "converged: x =", x
  call vpgcr_destroy(solver)
end program

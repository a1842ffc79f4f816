/* Solves a system of three unknowns, in compressed rows. */
#include <stdio.h>
#include <vpgcr/vpgcr.h>

int main(void) {
  const int32_t offsets[] = {0, 2, 5, 7}, indices[] = {0, 1, 0, 1, 2, 1, 2};
  const double values[] = {2, -1, -1, 2, -1, -1, 2}, b[] = {0, 0, 4};
  const vpgcr_sparse a = {sizeof a,           .rows = 3,          .columns = 3,    .entries = 7,
                          .offsets = offsets, .indices = indices, .values = values};
  double x[3];

  vpgcr_solver* solver;
  if (vpgcr_create(&solver, "tolerance=1e-10") || vpgcr_compute(solver, &a, NULL) ||
      vpgcr_solve(solver, 3, 1, b, x))
    fprintf(stderr, "%s\n", vpgcr_last_error());
  const int converged = vpgcr_converged(solver);
  if (converged) printf("converged: x = %.3f %.3f %.3f\n", x[0], x[1], x[2]);
  vpgcr_destroy(solver);
  return !converged;
}

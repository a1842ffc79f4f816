"""Switches on a coil around a conducting iron core, and follows its flux as the eddy currents die away.

Backward Euler turns M dx/dt + K x = b into (K + M / dt) x_next = b + (M / dt) x. The matrix is the same in
every step, so it is set up once. Each solve starts from the step before, and `reuse` from all of them.
"""

import argparse

import numpy as np

import vpgcr

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=16, help="cells along each side, a multiple of 8")
parser.add_argument("--steps", type=int, default=20)
arguments = parser.parse_args()

# The gallery's `transient` is K + M / dt, and `magnet` is the same model at rest: K alone.
step = vpgcr.gallery_system(f"transient:{arguments.size}")
mass_over_dt = step.matrix - vpgcr.gallery_system(f"magnet:{arguments.size}").matrix
solver = vpgcr.Solver(step.matrix, gradient=step.gradient, coordinates=step.coordinates, reuse=True)

x = np.zeros_like(step.rhs)
print("step  flux linkage  iterations")
for number in range(1, arguments.steps + 1):
    x, report = solver.solve(step.rhs + mass_over_dt @ x, x0=x)
    if not report.converged:
        raise SystemExit(f"{report.status} in step {number}: {report.reason}")
    print(f"{number:4d} {step.rhs @ x:13.8f} {report.iterations:11d}")

"""Plots the loss in the gallery's eddy-current plate against the frequency of the coil above it.

Only the values of the matrix change with the frequency. So one solver is updated, and `reuse` starts each
solve from the solutions before it.
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np

import vpgcr

MU0 = 4e-7 * np.pi
SIDE = 0.1  # m: what the gallery's unit cube stands for
CONDUCTIVITY = 3.5e7  # S/m: aluminium
AMPERE_TURNS = 1000  # the peak value
COIL_HEIGHT = SIDE / 4

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--size", type=int, default=16, help="cells along each side, a multiple of 8")
parser.add_argument("--points", type=int, default=20, help="frequencies from 1 Hz to 1 kHz")
parser.add_argument("--output", default="loss.png")
arguments = parser.parse_args()

# The matrix is K + i beta M, where beta = omega mu0 sigma side^2. The gallery has beta = 2048.
plate = vpgcr.gallery_system(f"eddy:{arguments.size}")
A = plate.matrix.copy()
stiffness, mass = plate.matrix.real, plate.matrix.imag / 2048
solver = vpgcr.Solver(A, gradient=plate.gradient, coordinates=plate.coordinates, reuse=True)

frequencies = np.geomspace(1, 1000, arguments.points)
losses = []
print("frequency/Hz      loss/W  steps")
for frequency in frequencies:
    omega = 2 * np.pi * frequency
    beta = omega * MU0 * CONDUCTIVITY * SIDE**2
    # Through the values, because SciPy's sum of two matrices drops zeros, and so may change the pattern.
    A.data = stiffness.data + 1j * beta * mass.data
    solver.update(A)
    x, report = solver.solve(plate.rhs)
    if not report.converged:
        raise SystemExit(f"{report.status} at {frequency:g} Hz: {report.reason}")

    # Half the integral of sigma |E|^2, where E is -i omega times the vector potential.
    potential = MU0 * AMPERE_TURNS / COIL_HEIGHT * SIDE * x
    losses.append(CONDUCTIVITY * omega**2 * SIDE**3 * np.vdot(potential, mass @ potential).real / 2)
    print(f"{frequency:12.6g} {losses[-1]:11.6g} {report.iterations:6d}")

figure, axes = plt.subplots(layout="constrained")
axes.loglog(frequencies, losses, marker="o")
axes.set(
    xlabel="Frequency (Hz)", ylabel="Loss (W)", title=f"An aluminium plate under {AMPERE_TURNS} ampere-turns"
)
axes.grid(which="both", alpha=0.3)
figure.savefig(arguments.output)

"""Solves a magnetostatic system. Any SciPy matrix and NumPy vector can take the place of A and b."""

import vpgcr

magnet = vpgcr.gallery_system("magnet:16")
A, b = magnet.matrix, magnet.rhs
x, report = vpgcr.solve(A, b, tolerance=1e-10, gradient=magnet.gradient, coordinates=magnet.coordinates)
if not report.converged:
    raise SystemExit(f"{report.status}: {report.reason}")
print(f"Energy {b @ x / 2:.8f}, after {report.iterations} steps on {report.device}")

"""A complex gradient and interpolation in files."""

import scipy.io
from python.floquet import floquet_cell

from .systems import System


def test_a_floquet_cell_stays_on_multigrid(vpgcr):
    cell, _ = floquet_cell(8, [0.9, -2.0])
    options = ["--direct", "never"]
    for name, matrix in cell.parts.items():
        scipy.io.mmwrite(vpgcr.folder / f"{name}.mtx", matrix)
        options += [f"--{name}", f"{name}.mtx"]
    outcome = vpgcr.solve(System(cell.A, cell.b), *options)
    outcome.assert_converged()
    assert outcome.report["preconditioner"] == "ams" and outcome.report["iterations"] <= 25

    scipy.io.mmwrite(vpgcr.folder / "real.mtx", cell.A.real)
    assert "gradient.mtx: has imaginary parts" in vpgcr.refusal("solve", "real.mtx", *options)

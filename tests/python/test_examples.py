"""Runs the examples as a reader would, and checks their figures by other means."""

import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import cg, splu

import vpgcr

from .systems import PATIENCE_SECONDS, ROOT


def run(folder, *arguments):
    result = subprocess.run(
        [sys.executable, *arguments], cwd=folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def table(text):
    return np.loadtxt(text.splitlines()[1:], unpack=True)


def test_the_short_example(tmp_path):
    magnet = vpgcr.gallery_system("magnet:16")
    x, failed = cg(magnet.matrix, magnet.rhs, rtol=1e-6, M=sp.diags_array(1 / magnet.matrix.diagonal()))
    assert not failed
    energy = float(re.search(r"Energy (\S+),", run(tmp_path, ROOT / "examples/solve.py"))[1])
    assert energy == pytest.approx(magnet.rhs @ x / 2, rel=1e-5)


def test_the_sweep_loses_the_power_that_enters_the_coil(tmp_path):
    printed = run(tmp_path, ROOT / "examples/frequency_sweep.py", "--size", "8", "--points", "7")
    frequencies, losses, _ = table(printed)
    assert (tmp_path / "loss.png").read_bytes().startswith(b"\x89PNG")
    assert np.log(losses[1] / losses[0]) / np.log(frequencies[1] / frequencies[0]) == pytest.approx(
        2, abs=0.01
    )

    plate, mu0, side = vpgcr.gallery_system("eddy:8"), 4e-7 * np.pi, 0.1
    for frequency, loss in zip(frequencies[::3], losses[::3], strict=True):
        omega = 2 * np.pi * frequency
        A = plate.matrix.real + 1j * omega * mu0 * 3.5e7 * side**2 / 2048 * plate.matrix.imag
        # The shift makes A regular, and is too small to show.
        x = splu((A + 1e-9 * sp.eye_array(A.shape[0])).tocsc()).solve(plate.rhs)
        inductance = mu0 * side * (plate.rhs @ x) * 4**2
        assert loss == pytest.approx((1j * omega * inductance).real * 1000**2 / 2, rel=1e-4)


def test_time_stepping_follows_a_direct_solver(tmp_path):
    _, flux, _ = table(run(tmp_path, ROOT / "examples/time_stepping.py", "--size", "8", "--steps", "10"))
    step, stiffness = vpgcr.gallery_system("transient:8"), vpgcr.gallery_system("magnet:8").matrix
    factors, x, expected = splu(step.matrix.tocsc()), np.zeros_like(step.rhs), []
    for _ in range(10):
        x += factors.solve(step.rhs - stiffness @ x)
        expected.append(step.rhs @ x)
    assert flux == pytest.approx(expected, rel=1e-6)
    assert (np.diff(flux) > 0).all()


def test_the_code_of_the_reference_page(tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)
    on_host = [block for block in blocks if "cupy" not in block]
    assert run(tmp_path, "-c", "\n".join(on_host)).split()[0] == "True"

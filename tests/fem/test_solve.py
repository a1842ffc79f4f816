"""Solves each case through the command line, and checks the answer with SciPy."""

import json
import subprocess

import numpy as np
import pytest

from .cases import CASES
from .system import read_system

SOLVED = [name for name, case in CASES.items() if case.exit_status != 2]
REFUSED = [name for name, case in CASES.items() if case.exit_status == 2]


@pytest.fixture
def solve(program_path, device, case_folder, tmp_path):
    def run(name):
        # Options and bounds come from CASES, so that prebuilt cases outlive a change to the table.
        folder = case_folder(name)
        inputs = json.loads((folder / "case.json").read_text())["inputs"]
        command = [program_path, "solve", *inputs, *CASES[name].options]
        command += ["--device", device, "-o", tmp_path / "x.npy", "--json"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300, check=False)
        assert result.returncode == CASES[name].exit_status, result.stderr + result.stdout
        return result

    return run


def relative_residual(A, x, b, weights=1.0):
    return np.linalg.norm(weights * (b - A @ x)) / np.linalg.norm(weights * b)


def penalty_weights(A):
    """Scales penalty rows down to the size of the others, which they would hide."""
    diagonal = abs(A.diagonal())
    typical = np.median(diagonal)
    return np.divide(typical, diagonal, out=np.ones(len(diagonal)), where=diagonal > 1e15 * typical)


@pytest.mark.parametrize("name", SOLVED)
def test_solve(name, solve, case_folder, tmp_path):
    case, system = CASES[name], read_system(case_folder(name))
    report = json.loads(solve(name).stdout)
    x = np.load(tmp_path / "x.npy").ravel()
    b = system.compatible_b if "--project-source" in case.options else system.b

    assert (report["status"] == "converged") == (case.exit_status == 0)
    residual = relative_residual(system.A, x, b)
    assert residual <= 1.001 * case.max_residual  # SciPy sums in another order
    assert relative_residual(system.A, x, b, penalty_weights(system.A)) <= 100 * case.max_residual
    if b is system.b:
        assert report["relative_residual"] == pytest.approx(residual, rel=0.05, abs=1e-9)
    assert report["iterations"] <= case.max_steps

    if system.xyz is not None or system.interpolation is not None:
        assert report["preconditioner"] == ("pmg" if name.startswith("second_order") else "ams")
    if "--inner" in case.options:
        assert report["inner_precision"] == case.options[case.options.index("--inner") + 1]
    if case.reason:
        assert report["reason"] == case.reason
    if case.mentions:
        assert any(case.mentions in note for note in report["notes"]), report["notes"]


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_cause(name, solve, tmp_path):
    result = solve(name)
    assert CASES[name].mentions in (result.stderr + result.stdout).lower()
    assert not (tmp_path / "x.npy").exists()

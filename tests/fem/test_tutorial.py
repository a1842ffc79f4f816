"""Runs the tutorial's script as a reader would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "docs" / "tutorial" / "eddy_currents.py"


@pytest.mark.skipif(bool(os.environ.get("VPGCR_FEM_CASES")), reason="the tutorial needs the FEM package")
def test_tutorial_balances_power(program_path, device, tmp_path):
    result = subprocess.run(
        [sys.executable, SCRIPT, tmp_path, "--device", device],
        env={**os.environ, "VPGCR": program_path},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert result.returncode == 0, result.stderr + result.stdout
    figures = {
        name: float(value) for name, value in re.findall(r"^(.+): (\S+) (?:W|mH)$", result.stdout, re.M)
    }

    assert figures["Power into the coil"] == pytest.approx(figures["Loss in the plate"], rel=1e-4)
    # From a direct solve. The margin allows for the mesh of another version of Gmsh.
    assert figures["Inductance"] == pytest.approx(3.848, rel=0.05)
    assert figures["Loss in the plate"] == pytest.approx(1.196, rel=0.1)

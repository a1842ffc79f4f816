"""GetDP, as Debian ships it, on its own magnet demo."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from .conftest import lacking

EXAMPLES = Path("/usr/share/doc/getdp/examples")


def field_along_line(real, folder, formulation, *options, **settings):
    """GetDP writes beside its input, so each run has a copy of the demo."""
    if not shutil.which("getdp") or not (EXAMPLES / "demos/magnet.pro").exists():
        lacking("getdp, or its examples, are not installed")
    shutil.copytree(EXAMPLES, folder)
    arguments = ["magnet.pro", "-solve", f"Magnetostatics_{formulation}", "-pos", formulation, *options]
    result = real.run("getdp", *arguments, cwd=folder / "demos", **settings)
    assert result.status == 0, result
    return np.loadtxt(folder / f"demos/b_{formulation}.txt")[:, -3:], result


@pytest.mark.parametrize("formulation", ["a", "phi"])
def test_magnet_demo_gives_the_field_of_the_direct_solver(real, tmp_path, formulation):
    direct, _ = field_along_line(real, tmp_path / "direct", formulation, plugin=False)
    options = ["-ksp_type", "gcr", "-pc_type", "vpgcr", "-ksp_view"]
    field, result = field_along_line(real, tmp_path / "vpgcr", formulation, *options)
    assert result.solvers[0]["iterations"] > 0
    assert np.abs(field - direct).max() <= 1e-6 * np.abs(direct).max()
    assert np.abs(direct).max() > 0.01

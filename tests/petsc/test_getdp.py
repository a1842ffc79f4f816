"""GetDP, as Debian ships it, on its own magnet demo."""

import itertools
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


def write_cube(path, cells=10):
    """A 10 cm cube of tetrahedra in Gmsh's format, with the regions of magnet_over_plate.pro."""
    grid = np.indices((cells + 1,) * 3).reshape(3, -1).T / cells
    corners = np.flatnonzero((grid < 1).all(axis=1))
    paths = itertools.permutations((cells + 1) ** np.arange(3))
    solids = np.concatenate([corners[:, None] + np.cumsum([0, *path]) for path in paths])
    centres = grid[solids].mean(axis=1)
    regions = 1 + (abs(centres - [0.5, 0.5, 0.6]) < 0.1).all(axis=1)
    regions += 2 * (abs(centres - [0.5, 0.5, 0.3]) < [0.3, 0.3, 0.1]).all(axis=1)
    faces = solids[:, list(itertools.combinations(range(4), 3))].reshape(-1, 3)
    walls = faces[(abs(grid[faces].mean(axis=1) - 0.5) > 0.499).any(axis=1)]
    elements = [(2, 2, 9, 9, *face + 1) for face in walls]
    elements += [(4, 2, region, region, *solid + 1) for region, solid in zip(regions, solids, strict=True)]
    with path.open("w") as mesh:
        print("$MeshFormat\n2.2 0 8\n$EndMeshFormat", file=mesh)
        for section, rows in ("Nodes", grid / 10), ("Elements", elements):
            print(f"${section}\n{len(rows)}", file=mesh)
            for number, row in enumerate(rows, 1):
                print(number, *row, file=mesh)
            print(f"$End{section}", file=mesh)


@pytest.mark.parametrize(
    ("hertz", "recovered", "most_steps"), [(0, "gradient", 23), (50, "complex+gradient", 33)]
)
def test_edge_elements_without_a_gauge_get_multigrid(real, tmp_path, hertz, recovered, most_steps):
    if not shutil.which("getdp"):
        lacking("getdp is not installed")
    shutil.copy(Path(__file__).with_name("magnet_over_plate.pro"), tmp_path)
    write_cube(tmp_path / "magnet_over_plate.msh")

    def energy(*options, **settings):
        arguments = ["magnet_over_plate.pro", "-setnumber", "Hertz", hertz, "-solve", "Field", *options]
        result = real.run("getdp", *arguments, cwd=tmp_path, **settings)
        assert result.status == 0, result
        return np.loadtxt(tmp_path / "energy.txt")[1], result

    # A is singular, so MUMPS is told to pass over null pivots.
    expected, _ = energy("-mat_mumps_icntl_24", 1, plugin=False)
    options = "-ksp_type gcr -ksp_rtol 1e-8 -pc_type vpgcr -pc_vpgcr_direct never -ksp_view"
    found, result = energy(*options.split())
    solver = result.solvers[0]
    assert solver["recovered"] == f"{recovered}+interpolation" and solver["preconditioner"] == "ams"
    assert solver["iterations"] <= most_steps
    assert found == pytest.approx(expected, rel=1e-6) and expected > 0

"""What reaches the solver through PETSc: a Floquet cell, and the real form of a complex system."""

import shutil
import subprocess

import numpy as np
import pytest
from python.floquet import floquet_cell

from .conftest import lacking

MESH = """
SetFactory("OpenCASCADE");
Box(1) = {0, 0, 0, 0.1, 0.1, 0.1};
Physical Volume(1) = {1};
Physical Surface(2) = {1:6};
MeshSize{:} = 0.012;
"""
# A ball of aluminium in a poor conductor, beside a magnetised ball that alternates at 50 Hz.
MODEL = """
Group { Inside = Region[1]; Walls = Region[2]; }
Function {
  sigma[] = Norm[XYZ[] - Vector[0.05, 0.05, 0.03]] < 0.025 ? 3e7 : 1e3;
  magnet[] = Vector[0, 0, Norm[XYZ[] - Vector[0.05, 0.05, 0.075]] < 0.02 ? 1e3 : 0];
}
Constraint { { Name Tangential; Case { { Region Walls; Value 0; } } } }
Jacobian { { Name Volume; Case { { Region All; Jacobian Vol; } } } }
Integration { { Name Rule; Case { { Type Gauss; Case { { GeoElement Tetrahedron; NumberOfPoints 4; } } } } } }
FunctionSpace { { Name Edges; Type Form1;
  BasisFunction { { Name w; NameOfCoef u; Function BF_Edge; Support Inside; Entity EdgesOf[All]; } }
  Constraint { { NameOfCoef u; EntityType EdgesOf; NameOfConstraint Tangential; } } } }
Formulation { { Name Eddy; Type FemEquation; Quantity { { Name a; Type Local; NameOfSpace Edges; } }
  Equation {
    Integral { [Dof{d a} / (4e-7 * Pi), {d a}]; In Inside; Jacobian Volume; Integration Rule; }
    Integral { DtDof[sigma[] * Dof{a}, {a}]; In Inside; Jacobian Volume; Integration Rule; }
    Integral { [-magnet[], {d a}]; In Inside; Jacobian Volume; Integration Rule; } } } }
Resolution { { Name Run; System { { Name S; NameOfFormulation Eddy; Type ComplexValue; Frequency 50; } }
  Operation { Generate[S]; Solve[S]; } } }
PostProcessing { { Name Fields; NameOfFormulation Eddy;
  Quantity { { Name a; Value { Term { [{a}]; In Inside; Jacobian Volume; } } } } } }
PostOperation { { Name Line; NameOfPostProcessing Fields;
  Operation { Print[a, OnLine {{0.04, 0.03, 0.01}{0.04, 0.03, 0.09}}{20}, Format Table, File "a.txt"]; } } }
"""


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_floquet_cell(petsc, files, ranks):
    cell, _ = floquet_cell(8, [0.9, -2.0])
    G, Pi = cell.parts["gradient"], cell.parts["interpolation"]
    folder = files("eddy:8", "petsc-complex", A=cell.A, b=cell.b, G=G, Pi=Pi)
    steps = f"load={folder},options,compose_gradient,compose_interpolation,solve,view"
    result = petsc("petsc-complex").drive(
        steps, "-ksp_type gcr -pc_type vpgcr -pc_vpgcr_direct never", ranks=ranks
    )
    result.converged()
    assert result.solvers[0]["preconditioner"] == "ams"
    assert ranks > 1 or result.solvers[0]["iterations"] <= 25


def test_getdp_in_real_arithmetic_is_solved_as_complex(real, tmp_path):
    if not shutil.which("getdp") or not shutil.which("gmsh"):
        lacking("getdp or gmsh is not installed", required=False)
    (tmp_path / "ball.geo").write_text(MESH)
    (tmp_path / "ball.pro").write_text(MODEL)
    subprocess.run(
        ["gmsh", "-3", "ball.geo", "-format", "msh2"], cwd=tmp_path, check=True, capture_output=True
    )

    def potential(*options, **settings):
        result = real.run(
            "getdp", "ball.pro", "-solve", "Run", "-pos", "Line", *options, cwd=tmp_path, **settings
        )
        assert result.status == 0, result
        return np.loadtxt(tmp_path / "a.txt")[:, -6:], result

    direct, _ = potential(plugin=False)
    found, result = potential(
        "-ksp_type", "gcr", "-pc_type", "vpgcr", "-pc_vpgcr_direct", "never", "-ksp_view"
    )
    solver = result.solvers[0]
    assert (
        "complex" in solver["recovered"] and solver["preconditioner"] == "ams" and solver["iterations"] <= 20
    )
    assert np.abs(found - direct).max() <= 1e-5 * np.abs(direct).max() and np.abs(direct).max() > 0

"""The p-level on NGSolve's hierarchical elements."""

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import spsolve

import vpgcr

ng = pytest.importorskip("ngsolve")
meshes = pytest.importorskip("ngsolve.meshes")
assembly = pytest.importorskip(f"{__package__}.assembly")


def eddy_currents(mesh, **flags):
    """A, b, the solution and the free unknowns. The lower half of the mesh conducts well."""
    space = ng.HCurl(mesh, complex=True, dirichlet=".*", **flags)
    u, v = space.TnT()
    free = assembly.free_unknowns(space)
    A = assembly.matrix_of((ng.curl(u) * ng.curl(v) + ng.IfPos(ng.z, 1j, 100j) * u * v) * ng.dx)[free][:, free]
    b = assembly.vector_of(ng.CF((ng.y, 1, ng.x * ng.y)) * v * ng.dx)[free]
    return A, b, spsolve(sp.csc_array(A), b), free


def check(A, b, exact, most_steps, **arguments):
    x, report = vpgcr.solve(A, b, preconditioner="pmg", direct="never", **arguments)
    print("STEPS", report.iterations)
    assert report.converged
    assert report.iterations <= most_steps
    assert np.linalg.norm(x - exact) <= 1e-6 * np.linalg.norm(exact)
    return report


@pytest.mark.parametrize(("shape", "most_steps"), [("hexes", 99), ("prism", 99)])
def test_thin_layers_with_and_without_coordinates(shape, most_steps, device):
    heights = np.array([-0.5, -0.25, -3e-3, -1.4e-3, -6e-4, -2e-4, 0, 0.25, 0.5])
    mesh = meshes.MakeStructured3DMesh(
        **{"hexes": False, shape: True}, nx=5, ny=5, nz=8, mapping=lambda x, y, z: (x, y, heights[round(8 * z)])
    )
    A, b, exact, free = eddy_currents(mesh, order=1)
    G = assembly.to_scipy(ng.HCurl(mesh, order=1).CreateGradient()[0])[free]
    xyz = np.array(mesh.ngmesh.Coordinates())
    interpolation = assembly.lowest_order_interpolation(G[:, : mesh.nv], xyz)
    for given in {"coordinates": xyz}, {"interpolation": interpolation}:
        report = check(A, b, exact, most_steps, gradient=G, device=device, **given)
        assert any(message.code == "thin_layers" for message in report.messages)


def test_blocks_reach_the_thicker_layers_of_a_graded_stack(device):
    """The last layers have aspect ratios of 3.8 and 2.5."""
    depths = np.append(0, np.cumsum(0.08 / 1.5 ** np.arange(6, -1, -1)))
    heights = np.concatenate([[-0.5], -depths[::-1], [0.2]])
    layers = len(heights) - 1
    mesh = meshes.MakeStructured3DMesh(nx=5, ny=5, nz=layers, mapping=lambda x, y, z: (x, y, heights[round(layers * z)]))
    A, b, exact, free = eddy_currents(mesh, order=1)
    G = assembly.to_scipy(ng.HCurl(mesh, order=1).CreateGradient()[0])[free]
    check(A, b, exact, 99, gradient=G, coordinates=np.array(mesh.ngmesh.Coordinates()), device=device)


@pytest.mark.parametrize(("order", "cells", "most_steps"), [(2, 4, 99), (3, 4, 99)])
def test_tetrahedra(order, cells, most_steps, device):
    mesh = meshes.MakeStructured3DMesh(hexes=False, nx=cells, mapping=lambda x, y, z: (x, y + 0.2 * x * x, z - 0.5))
    A, b, exact, free = eddy_currents(mesh, order=order, type1=True)
    lowest = assembly.to_scipy(ng.HCurl(mesh, order=0).CreateGradient()[0])
    lowest.resize((free.max() + 1, mesh.nv))
    xyz = np.array(mesh.ngmesh.Coordinates())
    check(A, b, exact, most_steps, gradient=lowest[free], coordinates=xyz, device=device)

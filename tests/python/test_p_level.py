"""The preconditioner pmg, and the smoother blocks that are found from A."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import splu

import vpgcr

from .bricks import edge_bricks, nodal_bricks

PMG = {"preconditioner": "pmg", "direct": "never"}


def graded(cells, seed):
    return np.append(0, np.cumsum(np.random.default_rng(seed).uniform(1, 1.6, cells))) / cells


@cache
def eddy(order, cells):
    beta = np.where(np.arange(cells) < cells // 2, 100j, 1e-3j)
    return edge_bricks([graded(cells, seed) for seed in range(3)], order, beta)


@cache
def foil(order, cells):
    """Four layers with an aspect ratio of 500, between thick ones."""
    heights = np.array([1, 1, 2e-3, 2e-3, 3e-3, 2e-3, 1, 1]) / cells
    planes = [graded(cells, 0), graded(cells, 1), np.append(0, np.cumsum(heights))]
    return edge_bricks(planes, order, np.where(heights < 0.1 / cells, 1000j, 1j))


def inputs(system):
    return {name: getattr(system, name) for name in ("gradient", "coordinates", "prolongation")}


def check(A, b, most_steps, **arguments):
    x, report = vpgcr.solve(A, b, **arguments)
    assert report.converged
    assert report.iterations <= most_steps
    live = np.flatnonzero(A.diagonal())
    factors = splu(
        sp.csc_array(A[live][:, live]),
        "MMD_AT_PLUS_A",
        diag_pivot_thresh=0.01,
        options={"SymmetricMode": True},
    )
    exact = factors.solve(b[live])
    assert np.linalg.norm(x[live] - exact) <= 1e-4 * np.linalg.norm(exact)
    return report


def lowest_rows(report):
    return next(level.rows for level in report.levels if level.name.startswith("lowest order"))


def vector_field_rows(report):
    return next(level.rows for level in report.levels if level.name.startswith("vector fields"))


@pytest.mark.parametrize(("order", "cells", "most_steps"), [(2, 6, 15), (3, 4, 9)])
def test_nodal_edge_basis(order, cells, most_steps):
    system = eddy(order, cells)
    report = check(system.A, system.b, most_steps, **inputs(system), **PMG)
    assert lowest_rows(report) == system.prolongation.shape[1]
    assert vector_field_rows(report) <= 3 * (cells + 1) ** 3


def test_numbering_signs_and_units_do_not_matter():
    system = eddy(2, 6)
    random = np.random.default_rng(1)

    def shuffling(size):
        return sp.csr_array((random.choice([-1.0, 1.0], size), (np.arange(size), random.permutation(size))))

    rows, columns = shuffling(len(system.b)), shuffling(system.prolongation.shape[1])
    moved = {"gradient": rows @ system.gradient, "prolongation": rows @ system.prolongation @ columns}
    A = sp.csr_array(8e5 * rows @ system.A @ rows.T)
    check(A, rows @ system.b, 15, coordinates=1e-3 * system.coordinates, **moved, **PMG)


def test_the_rows_of_an_edge_may_differ_in_length():
    """As they do if the assembly drops zeros."""
    system = eddy(2, 6)
    firsts = np.arange(0, len(system.b), 7)
    further = sp.coo_array((np.full(len(firsts), 1e-30), (firsts, firsts[::-1])), shape=system.A.shape)
    report = check(sp.csr_array(system.A + further + further.T), system.b, 15, **inputs(system), **PMG)
    even = vpgcr.solve(system.A, system.b, **inputs(system), **PMG)[1]
    assert vector_field_rows(report) == vector_field_rows(even)


@pytest.mark.parametrize(("order", "cells", "most_steps"), [(2, 8, 12), (3, 5, 14)])
def test_nodal_elements_need_no_gradient(order, cells, most_steps):
    system = nodal_bricks([graded(cells, seed) for seed in range(3)], order)
    report = check(system.A, system.b, most_steps, prolongation=system.prolongation, **PMG)
    assert lowest_rows(report) == (cells - 1) ** 3


@pytest.mark.parametrize("form", ["whole", "vertex coordinates", "empty rows", "gradient alone"])
def test_hierarchical_basis_needs_no_prolongation(form):
    system = vpgcr.gallery_system("transient2:8")
    G = system.gradient[:, : 9**3]
    higher = np.flatnonzero(np.diff(G.indptr) == 0)[: G.nnz // 2]
    whole = sp.hstack([G, sp.eye_array(G.shape[0], format="csc")[:, higher]], format="csr")
    xyz = system.coordinates[: 9**3]
    given, most_steps = {
        "whole": ({"gradient": whole, "coordinates": np.pad(xyz, ((0, len(higher)), (0, 0)))}, 50),
        "vertex coordinates": ({"gradient": whole, "coordinates": xyz}, 50),
        "empty rows": ({"gradient": G, "coordinates": xyz}, 50),
        "gradient alone": ({"gradient": G}, 63),
    }[form]
    x, report = vpgcr.solve(system.matrix, system.rhs, **given, **PMG)
    assert report.converged
    assert report.iterations <= most_steps
    assert lowest_rows(report) == G.nnz // 2
    by_ams = vpgcr.solve(system.matrix, system.rhs, gradient=G, coordinates=xyz, preconditioner="ams")[0]
    assert abs((x - by_ams) @ system.matrix @ (x - by_ams)) <= 1e-12 * abs(x @ system.rhs)


@pytest.mark.parametrize(("name", "most_steps"), [("open2:8", 15), ("cavity2:8", 17)])
def test_waves_over_factors(name, most_steps):
    system = vpgcr.gallery_system(name)
    given = {"gradient": system.gradient, "coordinates": system.coordinates}
    x, report = vpgcr.solve(system.matrix, system.rhs, preconditioner="pmg", **given)
    assert not any(message.code == "gradient_rescaled" for message in report.messages)
    if not any("factors" in level.name for level in report.levels):
        pytest.skip("no library for sparse factors is installed")
    assert report.converged
    assert report.iterations <= most_steps
    exact = vpgcr.solve(system.matrix, system.rhs, preconditioner="direct", tolerance=1e-12)[0]
    assert np.linalg.norm(x - exact) <= 1e-6 * np.linalg.norm(exact)


def test_update_over_factors():
    system = vpgcr.gallery_system("open2:8")
    given = {"gradient": system.gradient, "coordinates": system.coordinates}
    solver = vpgcr.Solver(system.matrix, preconditioner="pmg", **given)
    solver.solve(system.rhs)
    A = system.matrix.copy()
    A.data = A.data.real + 0.5j * A.data.imag
    solver.update(A)
    exact = np.random.default_rng(2).standard_normal((A.shape[0], 4))
    x, report = solver.solve(A @ exact)
    assert report.converged
    assert np.linalg.norm(x - exact) <= 1e-5 * np.linalg.norm(exact)
    assert report.iterations <= 1.1 * vpgcr.solve(A, A @ exact, preconditioner="pmg", **given)[1].iterations


def test_update_and_several_right_hand_sides():
    system = eddy(2, 6)
    solver = vpgcr.Solver(system.A, **inputs(system), **PMG)
    solver.solve(system.b)
    A = system.A.copy()
    A.data = A.data.real + 3j * A.data.imag
    solver.update(A)
    exact = np.random.default_rng(2).standard_normal((len(system.b), 5))
    x, report = solver.solve(A @ exact)
    assert report.converged
    assert report.iterations <= 96
    assert np.linalg.norm(x - exact) <= 1e-4 * np.linalg.norm(exact)


def test_thin_layers_in_a_nodal_basis():
    system = foil(2, 5)
    check(system.A, system.b, 12, **inputs(system), **PMG)


def interpolation_of(system):
    half_edges = system.gradient @ system.coordinates / 2
    components = sp.hstack(
        [sp.diags_array(each) @ abs(system.gradient) for each in half_edges.T], format="csr"
    )
    return components[:, np.arange(system.coordinates.size).reshape(3, -1).T.ravel()]


def test_thin_layers_are_found_without_coordinates():
    system = foil(1, 12)
    given = {"gradient": system.gradient, "interpolation": interpolation_of(system)}
    report = check(system.A, system.b, 10, preconditioner="ams", **given)
    assert any(message.code == "thin_layers" for message in report.messages)


def test_a_mesh_of_cubes_has_no_thin_layers():
    system = eddy(1, 12)
    report = vpgcr.solve(system.A, system.b, gradient=system.gradient, preconditioner="ams")[1]
    assert not any(message.code == "thin_layers" for message in report.messages)


def test_refusals():
    system = eddy(2, 6)
    P, rows = system.prolongation, len(system.b)
    shuffled = np.random.default_rng(0).permutation(rows)
    for changes, cause in [
        ({"prolongation": None}, "pmg needs elements of order 2"),
        ({"prolongation": P[:-1]}, f"the prolongation has {rows - 1} rows"),
        ({"prolongation": P[shuffled]}, "the prolongation does not fit A"),
        ({"prolongation": sp.eye_array(rows, format="csr")}, "fewer columns than rows"),
        ({"prolongation": 0 * P}, "the prolongation has no entries"),
        ({"coordinates": system.coordinates[: 7**3]}, "those of the vertices will do"),
        ({"coordinates": np.random.default_rng(0).permutation(system.coordinates)}, "coordinates do not fit"),
    ]:
        with pytest.raises(ValueError, match=cause):
            vpgcr.solve(system.A, system.b, **inputs(system) | changes, **PMG, recover="never")

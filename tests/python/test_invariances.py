"""The same system in another form takes the same steps to the same x."""

from functools import cache

import numpy as np
import pytest
import scipy.sparse as sp

import vpgcr

from .hard_systems import refined_direct_solve
from .systems import StaggeredGrid, edges, error_of, random

# Their solutions are unique.
NAMES = ["definite:16", "transient:16", "wave:16", "electrostatic:24"]


@cache
def solved(name):
    system = vpgcr.gallery_system(name)
    return system, *vpgcr.solve(system.matrix, system.rhs, **edges(system))


def interpolation_of(gradient, nodes):
    halves = [sp.diags_array(along / 2) @ abs(gradient) for along in (gradient @ nodes).T]
    return sum(sp.kron(half, sp.eye_array(1, len(halves), k=k), "csr") for k, half in enumerate(halves))


def assert_unmoved(name, x, report):
    _, expected_x, expected = solved(name)
    assert report.converged and error_of(x, expected_x) < 1e-6
    assert (report.preconditioner, report.inner_precision) == (
        expected.preconditioner,
        expected.inner_precision,
    )
    assert report.iterations == pytest.approx(expected.iterations, rel=0.1, abs=1)


@pytest.mark.parametrize("name", NAMES)
def test_a_times_pi(name):
    system = solved(name)[0]
    x, report = vpgcr.solve(np.pi * system.matrix, system.rhs, **edges(system))
    assert_unmoved(name, np.pi * x, report)


@pytest.mark.parametrize("factor", [1e-16, 1e6, 1e16])
@pytest.mark.parametrize("name", NAMES)
def test_a_preconditioner_matrix_in_other_units(name, factor):
    system = solved(name)[0]
    model = factor * system.matrix
    assert_unmoved(
        name, *vpgcr.solve(system.matrix, system.rhs, **edges(system), preconditioner_matrix=model)
    )


def test_a_preconditioner_matrix_in_other_units_under_cg():
    system = vpgcr.gallery_system("definite:8")
    one, other = (
        vpgcr.solve(system.matrix, system.rhs, preconditioner_matrix=f * system.matrix) for f in (1, 1e16)
    )
    assert other[1].converged and error_of(other[0], one[0]) < 1e-6
    assert other[1].inner_iterations == pytest.approx(one[1].inner_iterations, rel=0.1)


@pytest.mark.parametrize("name", NAMES)
def test_shuffled_and_flipped_unknowns(name):
    system, generator = solved(name)[0], np.random.default_rng(1)
    rows = len(system.rhs)
    # A nodal basis function has no orientation.
    signs = np.ones(rows) if system.gradient is None else generator.choice([-1.0, 1.0], rows)
    change = sp.csr_array((signs, (np.arange(rows), generator.permutation(rows))))
    parts = edges(system) | ({} if system.gradient is None else {"gradient": change @ system.gradient})
    x, report = vpgcr.solve(change @ system.matrix @ change.T, change @ system.rhs, **parts)
    assert_unmoved(name, change.T @ x, report)


@pytest.mark.parametrize(("name", "most_steps"), [("definite:16", 24), ("transient:16", 32), ("wave:16", 48)])
def test_a_gradient_without_its_boundary_columns(name, most_steps):
    system, expected_x, _ = solved(name)
    inner = (abs(system.coordinates - 0.5) < 0.499).all(axis=1)
    gradient = system.gradient[:, inner]
    whole = interpolation_of(system.gradient, system.coordinates)
    assert_unmoved(name, *vpgcr.solve(system.matrix, system.rhs, gradient=gradient, interpolation=whole))

    # Here the wall's nodes are lost altogether, and the edges that lead to them have to be guessed.
    x, report = vpgcr.solve(
        system.matrix, system.rhs, gradient=gradient, coordinates=system.coordinates[inner]
    )
    assert report.iterations <= most_steps and error_of(x, expected_x) < 1e-5


@pytest.mark.parametrize("name", NAMES[:3])
def test_rounding_noise_where_the_gradient_has_zeros(name):
    system = solved(name)[0]
    noise = abs(system.matrix) @ abs(system.gradient)
    noise.data = 1e-16 * random(noise.nnz)
    parts = edges(system) | {"gradient": system.gradient + noise}
    assert_unmoved(name, *vpgcr.solve(system.matrix, system.rhs, **parts))


@pytest.mark.parametrize("mass", [1e-2, 1e-6])
def test_a_staggered_grid_with_short_decimals_or_without(mass):
    grid = StaggeredGrid(*[np.arange(17.0)] * 3)
    A = grid.curl_curl + mass * sp.eye_array(len(grid.middles))
    b = grid.current_loops()
    (x, report), (scaled_x, scaled) = (vpgcr.solve(f * A, b, **grid.parts) for f in (1, np.pi))
    assert report.converged and scaled.iterations == report.iterations <= 8
    assert error_of(np.pi * scaled_x, x) < 1e-6


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dimension", [2, 3])
def test_a_staggered_grid_is_taken_for_edges_though_its_rows_sum_to_zero(dimension):
    grid = StaggeredGrid(*[np.arange(13.0)] * dimension)
    weights = sp.diags_array(1 + abs(random(grid.curl.shape[0])))
    for A in grid.curl_curl, grid.curl.T @ weights @ grid.curl:
        A = A + 1e-3 * sp.eye_array(A.shape[0])
        _, report = vpgcr.solve(A, grid.current_loops(), direct="never", recover="never")
        assert report.preconditioner == "jacobi" and any("curl-curl" in note for note in report.notes)


@pytest.mark.parametrize("ticks", [(24, 27), (8, 9, 10)])
def test_the_dimension_of_an_interpolation_is_found_or_named(ticks):
    grid, dimension = StaggeredGrid(*(np.arange(1.0 * count) for count in ticks)), len(ticks)
    A, b = grid.curl_curl + 1e-3 * sp.eye_array(len(grid.middles)), grid.current_loops()
    interpolation = interpolation_of(grid.gradient, grid.nodes)
    assert interpolation.shape[1] % 6 == 0
    parts = {"gradient": grid.gradient[:, grid.is_inner(grid.nodes)], "interpolation": interpolation}
    (x, found), (_, named), (_, wrong) = (
        vpgcr.solve(A, b, **parts, dimension=d) for d in ("auto", dimension, 5 - dimension)
    )
    assert found.history == named.history and found.iterations < wrong.iterations
    assert error_of(x, refined_direct_solve(A, b)) < 1e-6
    with pytest.raises(ValueError, match="needs 3 for each node"):
        vpgcr.solve(A, b, **parts | {"interpolation": interpolation[:, 2:]}, dimension=3)


def test_an_update_with_the_same_values_keeps_the_bits_of_a_slow_solve():
    system = solved("transient:16")[0]
    solver = vpgcr.Solver(system.matrix, gradient=system.gradient, direct="never", recover="never")
    x, _ = solver.solve(system.rhs)
    solver.update(system.matrix)
    assert np.array_equal(solver.solve(system.rhs)[0], x)

"""Maxwell multigrid from A and b alone. The unknowns are shuffled, and half of them negated."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp

import vpgcr

from .formulations import MU0, Box, eddy_currents, reference, shuffling, with_others
from .hard_systems import refined_direct_solve
from .systems import StaggeredGrid, assert_solves, edges, error_of, has_warning, laplacian, random

pytestmark = pytest.mark.filterwarnings("ignore")

BOX = Box(8)
FOUND = ("gradient", "interpolation")


def solve_alone(A, b, **options):
    """Returns x in the order of b."""
    order = shuffling(len(b))
    x, report = vpgcr.solve(sp.csr_array(order @ A @ order.T), order @ b, direct="never", **options)
    return order.T @ x, report


def assert_recovers(A, b, most_steps, expected_x=None):
    x, report = solve_alone(A, b)
    assert_solves(A, b, (x, report))
    assert set(FOUND) <= set(report.recovered) and report.preconditioner in ("ams", "pmg")
    assert report.iterations <= most_steps and not has_warning(report, "not verified")
    assert expected_x is None or error_of(x, expected_x) < 1e-5
    return x, report


def scaled(A, factors):
    return sp.csr_array(sp.diags_array(factors) @ A @ sp.diags_array(factors))


@cache
def coil_over_plate():
    A, b = eddy_currents(BOX, frequency=50, air=1e3)
    return A, b, reference(A, b)


def public_data(name):
    if "VPGCR_TEST_DATA" not in os.environ:
        pytest.skip("VPGCR_TEST_DATA is not set")
    return Path(os.environ["VPGCR_TEST_DATA"]) / name


@pytest.mark.parametrize("name", ["definite:16", "magnet:16", "transient:16", "eddy:16", "wave:16"])
def test_the_gallery_takes_little_more_than_with_its_mesh(name):
    system = vpgcr.gallery_system(name)
    A, b = system.matrix, system.rhs
    expected_x, with_mesh = vpgcr.solve(A, b, direct="never", **edges(system))
    is_singular = name.startswith(("magnet", "eddy"))
    _, report = assert_recovers(A, b, 1.6 * with_mesh.iterations, None if is_singular else expected_x)
    assert report.recovered == FOUND
    assert any(m.code == "recovered_gradient" and "3 dimensions" in m.text for m in report.messages)


def test_a_regular_numbering_does_not_twist_the_layout(device_is_gpu):
    if not device_is_gpu:
        pytest.skip("no GPU: a twist shows only from a million unknowns on")
    system = vpgcr.gallery_system("magnet:56")
    _, report = vpgcr.solve(system.matrix, system.rhs, direct="never")
    assert report.converged and report.recovered == FOUND and report.iterations <= 36


def test_a_large_regular_mesh_is_laid_out_without_a_fold(device_is_gpu):
    if not device_is_gpu:
        pytest.skip("no GPU: a fold shows only from a million unknowns on")
    system = vpgcr.gallery_system("magnet:64")
    # In this order, a root at random lies beside a wall, and the fold from there takes 89 steps.
    _, report = solve_alone(system.matrix, system.rhs)
    assert report.converged and report.recovered == FOUND and report.iterations <= 36


@pytest.mark.parametrize("factor", [1, -np.pi, 1j, 1e-12])
def test_any_multiple_of_the_matrix(factor):
    A, b, x = coil_over_plate()
    assert_recovers(factor * A, factor * b, 26, x)


def test_unknowns_that_are_tangential_components():
    A, b, x = coil_over_plate()
    lengths = np.linalg.norm(BOX.gradient @ BOX.points, axis=1)
    assert_recovers(scaled(A, lengths), lengths * b, 25, x / lengths)


def test_natural_walls():
    A = BOX.curl_curl(walls=True) + BOX.mass(walls=True)
    x = random(A.shape[0])
    assert_recovers(A, A @ x, 12, x)


@pytest.mark.parametrize(("sides", "most_steps"), [((13, 13, 13), 9), ((50, 50), 14)])
def test_staggered_grids(sides, most_steps):
    grid = StaggeredGrid(*map(np.arange, sides))
    A = sp.csr_array(grid.curl_curl + 1e-3 * sp.eye_array(len(grid.middles)))
    b = random(A.shape[0])
    _, report = assert_recovers(A, b, most_steps, reference(A, b))
    assert any(f"{len(sides)} dimensions" in note for note in report.notes)


@pytest.mark.parametrize("power", [0, 1])
@pytest.mark.parametrize(("body", "air"), [(1e-7, 0), (1e-2, 1e-8)])
def test_the_field_that_a_small_residual_would_hide(body, air, power):
    """A weak conductor, and a floating one in a far weaker medium. Only the mass term fixes gradients."""
    cells = BOX.block([0.2, 0.2, 0.1], [0.8, 0.8, 0.4])
    M = BOX.mass(np.where(cells, body, air) * 64)
    A, b = BOX.curl_curl() + M, BOX.winding(BOX.block([0.25, 0.25, 0.55], [0.75, 0.75, 0.8]))
    expected_x, _ = vpgcr.solve(A, b, tolerance=1e-11, direct="never", **BOX.parts())
    factors = np.linalg.norm(BOX.gradient @ BOX.points, axis=1) ** power
    x, report = solve_alone(scaled(A, factors), factors * b)
    conducts = M.diagonal() > 0
    assert report.converged and report.recovered == FOUND
    assert error_of((factors * x)[conducts], expected_x[conducts]) < 1e-4


@pytest.mark.parametrize("cells_across", [6, 9])
@pytest.mark.parametrize(("core", "air"), [(10, 1e-4), (300, 1e-3), (1, 1e-2), (10j, 1e-4j), (-10, -1e-3)])
def test_a_core_of_conducting_iron(cells_across, core, air):
    """The mass term rules in the core, so only the part of each star in the air shows on its surface."""
    box = Box(cells_across)
    cells = box.block([0.3, 0.15, 0.3], [0.7, 0.7, 0.7])
    A = box.curl_curl(np.where(cells, 1e-3, 1)) + box.mass(np.where(cells, core, air))
    b = box.winding(box.block([0.15, 0.3, 0.15], [0.85, 0.5, 0.85]))
    b = (b + abs(air) * box.mass() @ random(len(b))).astype(A.dtype)
    assert_recovers(A, b, 95, refined_direct_solve(A, b))


# The heights of the layers of cells, and their reluctivities.
STACKS = {
    "a gap": ([1, 1, 1, 1, 1e-3, 1, 1, 1], 1),
    "two foils": ([1, 1, 2e-3, 2e-3, 1, 1e-2, 1, 1], 1),
    "an iron sheet": ([1, 1, 1, 3e-3, 3e-3, 1, 1, 1], [1, 1, 1, 1e-2, 1e-2, 1, 1, 1]),
}


@pytest.mark.parametrize("stack", STACKS)
def test_thin_layers_from_wall_to_wall(stack):
    heights, reluctivities = STACKS[stack]
    box = Box(len(heights), heights=heights)
    layers = (box.centres[:, 2] * len(heights)).astype(int)
    A = sp.csr_array(box.curl_curl(np.broadcast_to(reluctivities, len(heights))[layers]) + box.mass(1j))
    b = A @ random(A.shape[0])
    most_steps = 18  # the mesh takes 9 to 11
    expected_x = refined_direct_solve(A, b)
    assert_recovers(A, b, most_steps, expected_x)
    x, report = vpgcr.solve(A, b, gradient=box.gradient, direct="never")
    # The estimate decides when this solve ends, at 1e-5, and is itself off by up to a factor of two.
    assert report.iterations <= most_steps and error_of(x, expected_x) < 2e-5


@pytest.mark.parametrize("stack", STACKS)
def test_tangential_components_in_thin_layers(stack):
    heights, _ = STACKS[stack]
    box = Box(len(heights), heights=heights)
    lengths = np.linalg.norm(box.gradient @ box.points, axis=1)
    A = scaled(box.curl_curl() + box.mass(1j), lengths)
    expected_x = random(A.shape[0]) / lengths
    x, report = assert_recovers(A, A @ expected_x, 20)
    assert any(f"of {box.inner_nodes.sum()} nodes" in note for note in report.notes)
    assert error_of(x, expected_x) < 1e-4


def test_a_gauge_on_an_iron_plate_of_one_tall_cell():
    """The edges through such a plate are nearly parallel, and a star without them nearly cancels too."""
    box = Box(7, heights=[1, 1, 1, 3, 1, 1, 1])
    F = box.curl_curl(np.where(box.block([0.1, 0.1, 3 / 7], [0.9, 0.9, 4 / 7]), 1e-3, 1))
    B = box.mass() @ box.gradient[:, box.inner_nodes]
    A = with_others(F, B, B.T)
    expected_x = random(A.shape[0])
    _, report = assert_recovers(A, A @ expected_x, 23, expected_x)
    assert any(f"of {box.inner_nodes.sum()} nodes" in note for note in report.notes)


def test_the_gallery_at_its_coarsest():
    system = vpgcr.gallery_system("transient:8")
    assert_recovers(system.matrix, system.rhs, 31, refined_direct_solve(system.matrix, system.rhs))


def test_a_gradient_with_a_gap_is_not_trusted():
    """The nodes on the axis of this cylinder have 46 edges each, which is more than a search takes."""
    sectors, rings, layers = 44, 6, 7
    disc = [(0, 1 + s) for s in range(sectors)]
    faces = []
    for ring in range(rings):
        first = 1 + ring * sectors
        disc += [(first + s, first + (s + 1) % sectors) for s in range(sectors)]
        disc += [(first + s, first + sectors + s) for s in range(sectors) if ring + 1 < rings]
    number = {edge: k for k, edge in enumerate(disc)}
    for s, t in ((s, (s + 1) % sectors) for s in range(sectors)):
        faces.append({number[0, 1 + s]: 1, number[1 + s, 1 + t]: 1, number[0, 1 + t]: -1})
        for i, j in ((1 + ring * sectors + s, 1 + ring * sectors + t) for ring in range(rings - 1)):
            k, m = i + sectors, j + sectors
            faces.append({number[i, k]: 1, number[k, m]: 1, number[j, m]: -1, number[i, j]: -1})
    nodes = sp.eye_array(1 + rings * sectors, format="csr")
    slope = nodes[[head for _, head in disc]] - nodes[[tail for tail, _ in disc]]
    turn = sp.dok_array((len(faces), len(disc)))
    for row, face in enumerate(faces):
        turn[row, list(face)] = list(face.values())
    step = sp.eye_array(layers - 1, layers, k=1) - sp.eye_array(layers - 1, layers)
    curl = sp.block_array(
        [
            [sp.kron(sp.eye_array(layers), turn), None],
            [sp.kron(step, sp.eye_array(len(disc))), -sp.kron(sp.eye_array(layers - 1), slope)],
        ]
    )
    A = sp.csr_array(curl.T @ curl + 1e-9 * sp.eye_array(curl.shape[1]))
    expected_x = random(A.shape[0])
    # With a preconditioner matrix, the long rows on the axis are not taken for a border.
    x, report = vpgcr.solve(
        A, A @ expected_x, preconditioner_matrix=A, direct="never", preconditioner="ams", max_iterations=80
    )
    assert report.recovered == FOUND and report.relative_residual < 1e-8
    assert error_of(x, expected_x) < 1e-4 or not report.converged or has_warning(report)


@pytest.mark.parametrize("power", [0, 1])
def test_project_source_removes_exactly_the_part_without_a_solution(power):
    plate = BOX.block([0.25, 0.25, 0.25], [0.75, 0.75, 0.5])
    factors = np.linalg.norm(BOX.gradient @ BOX.points, axis=1) ** power
    A = scaled(BOX.curl_curl(1 / MU0) + BOX.mass(1e6 * plate), factors)
    compatible = A @ random(A.shape[0])
    potential = random(len(BOX.points)) * BOX.inner_nodes
    potential[BOX.cells[plate]] = 3
    fault = BOX.gradient @ potential / factors
    b = compatible + 0.01 * np.linalg.norm(compatible) / np.linalg.norm(fault) * fault
    x, report = solve_alone(A, b, project_source=True)
    assert report.converged and error_of(A @ x, compatible) < 3e-8
    assert solve_alone(A, b)[1].reason == "incompatible_source"


@pytest.mark.parametrize(("name", "most_steps"), [("transient2:8", 84), ("eddy2:8", 27)])
def test_second_order(name, most_steps):
    system = vpgcr.gallery_system(name)
    _, report = assert_recovers(system.matrix, system.rhs, most_steps)
    assert report.recovered == (*FOUND, "lowest_order") and report.preconditioner == "pmg"


@pytest.mark.usefixtures("factors")
def test_a_filter_from_emerge():
    folder = public_data("emerge_iris")
    upper = sp.csr_array(sp.load_npz(folder / "upper.npz"))
    assert_recovers(upper + sp.triu(upper, 1).T, np.load(folder / "b.npy")[:, 0], 60)


def test_a_public_matrix_without_a_mesh():
    A = sp.csr_array(scipy.io.mmread(public_data("matrices/CurlCurl_0/A.mtx.gz")))
    assert_recovers(A, A @ random(A.shape[0]), 30)


def test_a_gradient_without_coordinates_gets_an_interpolation():
    system = vpgcr.gallery_system("magnet:16")
    steps = {}
    for recover in ("auto", "never"):
        outcome = vpgcr.solve(
            system.matrix, system.rhs, gradient=system.gradient, direct="never", recover=recover
        )
        assert_solves(system.matrix, system.rhs, outcome)
        assert outcome[1].recovered == (("interpolation",) if recover == "auto" else ())
        steps[recover] = outcome[1].iterations
    assert steps["auto"] <= 30 < steps["never"] / 2


def test_update_keeps_what_was_found():
    A, b, _ = coil_over_plate()
    solver = vpgcr.Solver(A, direct="never")
    assert "recovery of the gradient" in solver.report.setup_phases
    higher, _ = eddy_currents(BOX, frequency=120, air=1e3)
    solver.update(higher)
    x, report = solver.solve(b)
    assert report.recovered == FOUND and report.preconditioner == "ams"
    assert not any("recovery" in phase for phase in report.setup_phases)
    assert error_of(x, reference(higher, b)) < 1e-5


def test_every_run_and_any_number_of_threads_give_the_same_bits():
    system = vpgcr.gallery_system("transient:16")
    first, second = (solve_alone(system.matrix, system.rhs, threads=threads)[0] for threads in (1, 3))
    assert np.array_equal(first, second)


def test_recovery_can_be_forbidden():
    A, b, expected_x = coil_over_plate()
    x, report = solve_alone(A, b, recover="never")
    assert report.recovered == () and report.preconditioner != "ams"
    assert error_of(x, expected_x) < 1e-4
    with pytest.raises(ValueError, match="needs the gradient"):
        solve_alone(A, b, recover="never", preconditioner="ams")


def matrices_of_other_kinds():
    nodal = laplacian(12, 12, 12)
    scattered = sp.random_array((2000, 2000), density=0.004, rng=1, data_sampler=lambda size: random(size))
    return {
        "nodal": nodal,
        "biharmonic": laplacian(40, 40) @ laplacian(40, 40),
        "three unknowns on a node": sp.kron(nodal, [[2, 1, -1], [1, 2, -1], [-1, -1, 2]]),
        "random": scattered @ scattered.T + sp.eye_array(2000),
    }


@pytest.mark.parametrize("kind", matrices_of_other_kinds())
def test_nothing_is_found_in_a_matrix_of_another_kind(kind):
    A = sp.csr_array(matrices_of_other_kinds()[kind])
    b = random(A.shape[0])
    outcome = solve_alone(A, b)
    assert_solves(A, b, outcome)
    assert "gradient" not in outcome[1].recovered
    with pytest.raises(ValueError, match="needs the gradient"):
        solve_alone(A, b, preconditioner="ams")

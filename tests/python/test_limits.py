"""Set-up stays linear on any pattern, and gives way when memory or time runs out."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp

import vpgcr

from .systems import ROOT, assert_solves, edges, laplacian, random


def network(nodes, first, second):
    """Resistors between the nodes, and a small one from each to the ground."""
    links = sp.csr_array((np.ones(len(first)), (first, second)), shape=(nodes, nodes))
    return sp.csr_array(sp.csgraph.laplacian(links + links.T) + 1e-3 * sp.eye_array(nodes))


def grid_with_hubs(nodes, hubs, spokes):
    generator, side = np.random.default_rng(0), round(nodes**0.5)
    ends = generator.integers(side**2, size=hubs * spokes)
    return laplacian(side, side) + network(side**2, np.repeat(np.arange(hubs), spokes), ends)


PATTERNS = {
    "one long row": lambda nodes: grid_with_hubs(nodes, 1, nodes // 2),
    "many long rows": lambda nodes: grid_with_hubs(nodes, nodes // 100, 150),
    "random network": lambda nodes: network(
        nodes, *np.random.default_rng(0).integers(nodes, size=(2, 3 * nodes))
    ),
}


@pytest.mark.parametrize("preconditioner", ["auto", "amg", "ilu"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_memory_stays_in_proportion_to_the_entries(pattern, preconditioner):
    A = PATTERNS[pattern](200**2)
    solver = vpgcr.Solver(A, preconditioner=preconditioner)
    # A dense level would take thousands.
    assert solver.report.peak_bytes < 300 * A.nnz
    assert_solves(A, random(200**2), solver.solve(random(200**2)))


def test_ilu_passes_over_a_dense_block():
    A = sp.csr_array(sp.block_diag([laplacian(50, 50), 600 * np.eye(600) + random(600, 600)]))
    assert_solves(A, random(3100), vpgcr.solve(A, random(3100), preconditioner="ilu"))


def test_a_method_that_does_not_fit_gives_way_to_one_that_does():
    system = vpgcr.gallery_system("definite:16")
    light, heavy = (
        vpgcr.Solver(system.matrix, **edges(system), preconditioner=p).report.peak_bytes
        for p in ("jacobi", "ams")
    )
    x, report = vpgcr.solve(system.matrix, system.rhs, **edges(system), memory_limit=(light + heavy) / 2)
    assert_solves(system.matrix, system.rhs, (x, report))
    assert report.preconditioner == "jacobi" and any("no room" in note for note in report.notes)


def test_factors_are_counted_and_skipped_with_the_best_x_kept():
    A, b = sp.csr_array(laplacian(18, 18, 18) - 3.3 * sp.eye_array(18**3)), random(18**3)
    options = {"device": "cpu", "inner_solver": "none", "restart": 5}
    needed = vpgcr.Solver(A, preconditioner="lu", **options).report.peak_bytes
    assert needed > 100 * A.nnz
    x, report = vpgcr.solve(A, b, memory_limit=100 * A.nnz, **options)
    assert not report.converged and report.peak_bytes <= 100 * A.nnz
    assert any("Could not move on to one application of lu" in note for note in report.notes)
    assert np.linalg.norm(b - A @ x) / np.linalg.norm(b) == pytest.approx(min(report.history))


UNDER_EACH_LIMIT = """
import resource, vpgcr
from tests.python.systems import laplacian, random
A, b = laplacian(18, 18, 18), random(18**3)
for megabytes in range(2, 100, 4):
    mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped + megabytes * 2**20, -1))
    try:
        outcome = vpgcr.solve(A, b, preconditioner="lu", device="cpu", threads=1)[1].status
    except MemoryError:
        outcome = "refused"
    resource.setrlimit(resource.RLIMIT_AS, (-1, -1))
    print(outcome)
    if outcome == "converged":
        break
"""


def test_lu_never_crashes_when_the_address_space_runs_out():
    result = subprocess.run(
        [sys.executable, "-c", UNDER_EACH_LIMIT], cwd=ROOT, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert set(result.stdout.split()) == {"refused", "converged"}


@pytest.mark.filterwarnings("ignore")
def test_the_time_limit_ends_a_solve_with_its_best_x():
    A, b = laplacian(400, 400), random(400**2)
    x, report = vpgcr.solve(
        A, b, inner_solver="jor", restart=2, tolerance=0, max_iterations=10**9, time_limit=1
    )
    assert (report.status, report.reason) == ("cancelled", "time_limit")
    assert report.relative_residual == pytest.approx(np.linalg.norm(b - A @ x) / np.linalg.norm(b))
    assert report.relative_residual == min(report.history, default=1)

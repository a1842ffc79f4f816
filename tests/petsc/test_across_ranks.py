"""One multigrid cycle across all ranks: its steps, its x, and when Schwarz takes its place."""

import os
import re

import numpy as np
import pytest
import scipy.sparse as sp
from python.hard_systems import HIDDEN_BODIES, random_system, refined_direct_solve, worst_error
from python.systems import StaggeredGrid, error_of

from .systems import Format, with_interpolations

PREONLY = "-ksp_type preonly -pc_type vpgcr"
WITH_MESH = "compose_gradient,coordinates"


def kind_of(a):
    return "petsc-complex" if np.iscomplexobj(a) else "petsc-real"


def is_across_ranks(result):
    return "info across_ranks" in result.out


@pytest.fixture
def solve(petsc, tmp_path):
    """A function from a system's arrays to the driver's result and x."""

    def run(system, ranks, options=PREONLY, handover=WITH_MESH):
        kind = kind_of(system["A"])
        for name, values in system.items():
            Format(kind).write(tmp_path / name, values)
        steps = (
            f"load={tmp_path},options,{handover + ',' if 'G' in system else ''}solve,save={tmp_path}/x,view"
        )
        result = petsc(kind).drive(steps, options, ranks=ranks)
        assert result.status == 0, result
        return result, Format(kind).read_vector(tmp_path / "x")

    return run


def on_grid(grid, a):
    return {"A": a, "b": grid.current_loops(), "G": grid.parts["gradient"], "xyz": grid.parts["coordinates"]}


@pytest.mark.parametrize(
    "problem", ["definite:16", "magnet:16", "transient:16", "eddy:16", "wave:16", "electrostatic:32"]
)
def test_the_steps_and_x_are_those_of_one_rank(solve, gallery, problem):
    system = gallery(problem)
    options = "-ksp_type gcr -pc_type vpgcr -pc_vpgcr_direct never"
    (alone, expected), (shared, x) = (solve(system, ranks, options) for ranks in (1, 4))
    assert shared.converged() == [1] and is_across_ranks(shared) and "warning" not in shared.err, shared
    assert shared.solvers[0]["iterations"] <= 1.3 * alone.solvers[0]["iterations"]
    assert shared.solvers[0]["inner_precision"] in ("fp16", "bf16")
    assert max(solver["peak_bytes"] for solver in shared.solvers) < 0.6 * alone.solvers[0]["peak_bytes"]
    # Two of them are singular, so the difference is measured by its energy.
    energy, whole = (abs(np.vdot(v, system["A"] @ v)) for v in (x - expected, expected))
    assert energy <= 1e-12 * whole


@pytest.mark.parametrize("handover", [WITH_MESH, "compose_gradient,compose_interpolation"])
def test_a_graded_mesh_whose_rows_are_dealt_out_at_random(solve, handover):
    random = np.random.default_rng(3)
    grid = StaggeredGrid(*(np.cumsum(np.r_[0, growth ** np.arange(10)]) for growth in (1.1, 1.15, 0.9)))
    system = with_interpolations(on_grid(grid, grid.curl_curl + 1e-3j * sp.eye_array(len(grid.middles))))
    order = random.permutation(len(grid.middles))
    system = {"A": system["A"][order][:, order], "xyz": system["xyz"]} | {
        name: system[name][order] for name in ("b", "G", "Pi")
    }
    result, x = solve(system, 3, handover=handover)
    assert is_across_ranks(result) and result.solvers[0]["iterations"] <= 40, result
    assert error_of(x, refined_direct_solve(system["A"], system["b"])) < 1e-5


@pytest.mark.parametrize("method", ["gcr", "preonly"])
@pytest.mark.parametrize("contrast", [1e5, 1e11])
def test_a_conductor_that_floats_across_ranks_is_at_half_the_voltage(solve, floating_block, contrast, method):
    a, b, conductor = floating_block(81, contrast)
    result, x = solve({"A": a, "b": b}, 4, f"-ksp_type {method} -pc_type vpgcr")
    result.converged()
    assert is_across_ranks(result) and abs(x[conductor] - 0.5).max() < 1e-4


def test_a_small_residual_does_not_excuse_a_wrong_x(solve, floating_block):
    a, b, conductor = floating_block(81, 1e12)
    result, x = solve({"A": a, "b": b}, 2, PREONLY + " -pc_vpgcr_inner_precision bf16")
    assert result.solves[0].reason.startswith("DIVERGED") or abs(x[conductor] - 0.5).max() < 1e-3, result


@pytest.mark.parametrize(("air", "phase"), [(1e-6, 1), (1e-9, 1), (1e-9, 1j)])
def test_a_conductor_that_floats_among_edges_gets_its_potential(solve, air, phase):
    grid = StaggeredGrid(*[np.linspace(0, 1, 11)] * 3)
    body = (abs(grid.middles - [0.5, 0.4, 0.6]) < 0.21).all(axis=1)
    system = on_grid(grid, grid.curl_curl + sp.diags_array(phase * np.where(body, 1, air)))
    result, x = solve(system, 3)
    assert is_across_ranks(result) and "warning" not in result.err, result
    assert error_of(x[~body], refined_direct_solve(system["A"], system["b"])[~body]) < 1e-5


@pytest.mark.parametrize("seed", [*range(int(os.environ.get("VPGCR_TEST_SEEDS", 12))), *HIDDEN_BODIES])
def test_no_solve_across_ranks_is_converged_and_wrong_without_a_warning(solve, seed):
    system = random_system(seed)
    result, x = solve({"A": system.A, "b": system.b}, 3, PREONLY + " -pc_vpgcr_preconditioner amg")
    assert is_across_ranks(result), result
    error, part = worst_error(system, x, refined_direct_solve(system.A, system.b))
    story = f"{part} is off by {error:.0e}; {system.story}; {result}"
    assert error < 1e-4 or "vpgcr: warning" in result.err, story


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_matrix_changed_in_place_is_updated_and_solved_in_full(real, files, gallery, tmp_path, ranks):
    system = gallery("definite:8")
    steps = f"load={files()},options,{WITH_MESH},solve,raise_diagonal,solve,save={tmp_path}/x,view"
    result = real.drive(steps, ranks=ranks)
    assert result.converged(2) == [1, 1] and is_across_ranks(result) == (ranks > 1)
    assert (result.solvers[0]["setups"], result.solvers[0]["updates"]) == (1, 1)
    raised = system["A"] + sp.diags_array(0.02 * (np.arange(system["b"].size) % 11) * system["A"].diagonal())
    exact = refined_direct_solve(raised, system["b"].ravel())
    assert error_of(Format("petsc-real").read_vector(tmp_path / "x"), exact) < 1e-5


def test_a_rank_that_runs_out_of_memory_ends_all(real, files):
    """The first rank has no rows, so its limit is not reached."""
    steps = f"load={files('definite:16')},options,{WITH_MESH},try_solve"
    options = ["-ksp_type", "gcr", "-pc_type", "vpgcr", "-empty_rank", "yes", "-pc_vpgcr_memory_limit", "9e6"]
    result = real.run(real.folder / "driver", "-steps", steps, *options, ranks=3)
    assert result.out.count("returned: error") == 3, result
    told = real.run(real.folder / "driver", "-steps", steps.replace("try_", ""), *options, ranks=3)
    assert re.search("on rank 1, .*memory", told.err), told


@pytest.mark.parametrize(
    ("handover", "options", "cause"),
    [
        ("compose_gradient", "", "neither .*coordinates"),
        (WITH_MESH, "-pc_vpgcr_preconditioner direct", "direct is named"),
    ],
)
def test_a_note_says_why_schwarz_is_used(solve, gallery, handover, options, cause):
    result, _ = solve(gallery("definite:8"), 2, f"{PREONLY} {options}", handover)
    result.converged()
    assert "additive Schwarz" in result.out and not is_across_ranks(result), result
    assert re.search(f"No cycle runs across the ranks, since .*{cause}", result.out), result


def test_schwarz_takes_over_from_a_cycle_that_stalls(solve):
    """A lossless wave with three cells to its length."""
    grid = StaggeredGrid(*[np.linspace(0, 1, 13)] * 3)
    shift = 1.013 * grid.curl_curl.diagonal().mean()
    system = on_grid(grid, grid.curl_curl - shift * sp.eye_array(len(grid.middles)))
    result, x = solve(system, 2, "-ksp_type gcr -ksp_gcr_restart 500 -pc_type vpgcr")
    result.converged()
    assert "additive Schwarz" in result.out and "across the ranks stalled" in result.out, result
    assert error_of(x, refined_direct_solve(system["A"], system["b"])) < 1e-5

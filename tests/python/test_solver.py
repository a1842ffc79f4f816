"""A solver's life: options, reports, guesses, updates and callbacks."""

import dataclasses
import gc
import json
import subprocess
import sys
import weakref

import numpy as np
import pytest

import vpgcr

from .systems import STEP_BY_STEP, assert_solves, edges, random, tridiagonal, unsymmetric


def test_the_report_is_that_of_the_program():
    command = [
        sys.executable,
        "-m",
        "vpgcr",
        "solve",
        "--problem",
        "eddy:8",
        "--tol",
        "1e-10",
        "--inner",
        "bf16",
    ]
    printed = json.loads(subprocess.run([*command, "--json"], capture_output=True, check=True).stdout)
    system = vpgcr.gallery_system("eddy:8")
    x, report = vpgcr.solve(
        system.matrix, system.rhs, tolerance=1e-10, inner_precision="bf16", **edges(system)
    )
    assert_solves(system.matrix, system.rhs, (x, report), 1e-10)

    ours = json.loads(json.dumps(dataclasses.asdict(report)))
    exact = (
        "status reason iterations inner_iterations rows entries device device_name threads inner_precision"
    )
    for key in [*exact.split(), "inner_solver", "preconditioner", "recovered"]:
        assert ours[key] == printed[key], key
    assert report.history == pytest.approx(printed["history"], rel=1e-3)
    assert len(report.history_seconds) == report.iterations
    assert min(report.setup_seconds, report.solve_seconds, report.peak_bytes, len(report.notes)) > 0
    assert vpgcr.__version__ == printed["vpgcr_version"]


def test_options_come_back_as_they_were_given():
    given = {
        "tol": np.float32(0.25),
        "max_iterations": 1e4,
        "restart": np.int8(7),
        "graphs": False,
        "threads": None,
    }
    options = vpgcr.Solver(unsymmetric(), inner="fp32", **given).options
    expected = {"tolerance": 0.25, "max_iterations": 10000, "restart": 7, "graphs": False, "threads": "auto"}
    expected |= {"inner_precision": "fp32", "absolute_tolerance": 0.0, "reuse": False}
    assert {name: (options[name], type(options[name])) for name in expected} == {
        name: (value, type(value)) for name, value in expected.items()
    }
    assert vpgcr.Solver(unsymmetric(), **options).options == options
    with pytest.raises(TypeError):
        options["tolerance"] = 1


def test_gpu_count_tells_which_devices_can_be_named():
    count = vpgcr.gpu_count()
    assert vpgcr.Solver(unsymmetric()).report.device == ("cuda:0" if count else "cpu")
    with pytest.raises(vpgcr.DeviceError):
        vpgcr.Solver(unsymmetric(), device=f"cuda:{count}")


def test_tolerances_change_between_solves():
    A, b = unsymmetric(200), random(200)
    solver = vpgcr.Solver(A, tolerance=1e-2, **STEP_BY_STEP)
    assert 1e-4 < solver.solve(b)[1].relative_residual <= 1e-2
    solver.set_options(tolerance=1e-12)
    assert solver.options["tolerance"] == 1e-12
    assert_solves(A, b, solver.solve(b), 1e-12)
    solver.set_options(max_iterations=2)
    report = solver.solve(b)[1]
    assert (report.converged, report.status, report.iterations) == (False, "iteration_limit", 2)
    assert report.reason is not None and solver.report is report


def test_a_guess_is_used_and_left_alone():
    A, b = unsymmetric(), random(12)
    exact = np.linalg.solve(A.toarray(), b)
    assert vpgcr.solve(A, b, x0=exact)[1].iterations == 0
    guess = np.ones(12)
    assert_solves(A, b, vpgcr.solve(A, b, x0=guess))
    assert (guess == 1).all()
    assert_solves(A, b, vpgcr.Solver(A).solve(b, x0=1j * guess))


@pytest.mark.parametrize("name", ["csr", "csc", "coo", "lil"])
@pytest.mark.parametrize("factor", [1, 1j])
def test_update(name, factor):
    first, second, b = factor * unsymmetric(), tridiagonal(12, -2.0, 5.0, 1.0), random(12)
    solver = vpgcr.Solver(first)
    assert (solver.shape, solver.dtype) == ((12, 12), first.dtype)
    solver.update(second.asformat(name))
    assert_solves(second, b, solver.solve(b))


def test_update_keeps_the_preconditioner_matrix_unless_it_is_passed():
    first, second, b = tridiagonal(40), tridiagonal(40, diagonal=3.0), random(40)
    solver = vpgcr.Solver(first, preconditioner_matrix=first, preconditioner="lu", inner_solver="none")
    solver.update(second)
    assert solver.solve(b)[1].iterations > 5
    solver.update(second, preconditioner_matrix=second)
    assert solver.solve(b)[1].iterations == 1


def test_the_solver_holds_on_to_nothing_and_goes_at_once():
    A, b = unsymmetric(), random(12)
    solver = vpgcr.Solver(A)
    A.data[:] = np.nan

    def callback(progress):
        pass

    gc.disable()
    try:
        x, report = solver.solve(b, callback=callback)
        assert_solves(unsymmetric(), b, (x, report))
        watched = [weakref.ref(thing) for thing in (A.data, b, x, callback)]
        del A, b, x, callback
        assert not any(reference() is not None for reference in watched)
        reference = weakref.ref(solver)
        del solver
        assert reference() is None
    finally:
        gc.enable()


def test_a_real_solver_reports_on_complex_columns():
    A, b = unsymmetric(200), random(200, 3) * [1e200, 0, 1] + 1j * random(3, 200).T * [3e200, 0, 0]
    seen = []
    x, report = vpgcr.Solver(A, max_iterations=3, **STEP_BY_STEP).solve(b, callback=seen.append)
    assert [column.status for column in report.columns] == ["iteration_limit", "converged", "iteration_limit"]
    assert [column.iterations for column in report.columns] == [6, 0, 3]
    assert {progress.column for progress in seen} == {0, 2}
    residual = np.linalg.norm((b - A @ x)[:, 0] / 1e200) / np.linalg.norm(b[:, 0] / 1e200)
    assert report.columns[0].relative_residual == pytest.approx(residual)


def test_a_real_solver_meets_the_absolute_tolerance_with_both_parts_together():
    A, b = unsymmetric(200), random(200, dtype=complex)
    solver = vpgcr.Solver(A, tolerance=0, **STEP_BY_STEP)
    for limit in np.geomspace(1e-3, 1e-2, 12):
        solver.set_options(absolute_tolerance=limit)
        assert np.linalg.norm(b - A @ solver.solve(b)[0]) <= limit
        solver.set_options()
        assert solver.options["absolute_tolerance"] == limit


def test_the_callback_sees_each_step():
    seen = []
    report = vpgcr.solve(unsymmetric(200), random(200), callback=seen.append, **STEP_BY_STEP)[1]
    assert [progress.iterations for progress in seen] == list(range(1, report.iterations + 1))
    assert [progress.relative_residual for progress in seen] == pytest.approx(report.history)
    assert report.converged and report.iterations > 5


def test_the_callback_cancels():
    A, b = unsymmetric(200), random(200)
    solver = vpgcr.Solver(A, **STEP_BY_STEP)
    for callback in (lambda at: np.int8(at.iterations) < 2, lambda at: at.iterations < 2 or solver.cancel()):
        x, report = solver.solve(b, callback=callback)
        assert (report.status, report.reason, report.iterations) == ("cancelled", "interrupted", 2)
        assert report.relative_residual == pytest.approx(np.linalg.norm(b - A @ x) / np.linalg.norm(b))
        assert_solves(A, b, solver.solve(b))


def test_an_error_in_the_callback_reaches_the_caller():
    A, b = unsymmetric(200), random(200)
    solver = vpgcr.Solver(A, **STEP_BY_STEP)
    with pytest.raises(ZeroDivisionError):
        solver.solve(b, callback=lambda at: 1 / 0)
    with pytest.raises(RuntimeError, match="in use"):
        solver.solve(b, callback=lambda at: solver.update(2 * A))
    assert_solves(A, b, solver.solve(b))


def test_an_early_cancel_ends_one_solve_unless_it_is_withdrawn():
    solver, b = vpgcr.Solver(unsymmetric(200), **STEP_BY_STEP), random(200)
    solver.cancel()
    assert [solver.solve(b)[1].status for _ in range(2)] == ["cancelled", "converged"]
    solver.cancel()
    solver.withdraw_cancel()
    assert solver.solve(b)[1].converged

"""Periodic cells with a phase shift, whose gradient and interpolation are complex."""

import numpy as np
import pytest

import vpgcr

from .floquet import floquet_cell
from .formulations import reference, shuffling
from .systems import assert_solves, error_of, has_warning, random

CELL, POINTS = floquet_cell(8, [0.9, -2.0])


def check(A, b, outcome, most_steps):
    assert_solves(A, b, outcome)
    x, report = outcome
    assert report.preconditioner == "ams" and report.iterations <= most_steps
    assert error_of(x, reference(A, b)) < 1e-5
    assert report.error_estimate < 1e-5 and not has_warning(report)


@pytest.mark.parametrize(
    ("phases", "loss", "most_steps"),
    [([0.9, -2.0], 0.3, 25), ([np.pi / 2, np.pi], 0.3, 23), ([0.01, 0], 0.3, 23), ([2.5, 1], 0, 23)],
)
def test_any_phases_stay_on_multigrid(phases, loss, most_steps):
    cell, _ = floquet_cell(8, phases, loss=loss)
    check(cell.A, cell.b, vpgcr.solve(cell.A, cell.b, direct="never", **cell.parts), most_steps)


def test_a_low_frequency_needs_the_phases_of_the_gradient():
    cell, _ = floquet_cell(8, [0.9, -2.0], wavenumber=1e-2)
    check(cell.A, cell.b, vpgcr.solve(cell.A, cell.b, direct="never", **cell.parts), 19)


def test_shuffled_unknowns_and_compressed_columns():
    order = shuffling(len(CELL.b))
    A, b = order @ CELL.A @ order.T, order @ CELL.b
    parts = {name: (order @ matrix).tocsc() for name, matrix in CELL.parts.items()}
    check(A, b, vpgcr.solve(A, b, direct="never", **parts), 25)


def test_coordinates_do_without_the_edges_that_cross():
    outcome = vpgcr.solve(CELL.A, CELL.b, gradient=CELL.parts["gradient"], coordinates=POINTS, direct="never")
    check(CELL.A, CELL.b, outcome, 41)


def test_a_sweep_of_frequencies_with_several_sources():
    solver = vpgcr.Solver(CELL.A, direct="never", **CELL.parts)
    A = floquet_cell(8, [0.9, -2.0], wavenumber=1.5)[0].A
    solver.update(A)
    sources = random(len(CELL.b), 4, dtype=complex)
    x, report = solver.solve(sources)
    assert_solves(A, sources, (x, report))
    assert report.iterations <= 97 and error_of(x[:, 3], reference(A, sources[:, 3])) < 1e-5


def test_the_automatic_choice_gives_the_same_x():
    x, report = vpgcr.solve(CELL.A, CELL.b, **CELL.parts)
    assert report.converged and error_of(x, reference(CELL.A, CELL.b)) < 1e-5


def test_zero_imaginary_parts_change_nothing():
    system = vpgcr.gallery_system("eddy:8")
    real, as_complex = (
        vpgcr.solve(system.matrix, system.rhs, gradient=G, coordinates=system.coordinates, direct="never")[0]
        for G in (system.gradient, system.gradient.astype(complex))
    )
    assert np.array_equal(real, as_complex)


def test_what_cannot_be_complex_is_refused():
    gradient = CELL.parts["gradient"]
    with pytest.raises(TypeError, match="gradient must be real, since A is"):
        vpgcr.Solver(CELL.A.real, gradient=gradient)
    with pytest.raises(TypeError, match="prolongation must be real"):
        vpgcr.Solver(CELL.A, prolongation=gradient)
    with pytest.raises(ValueError, match="project_source needs a real gradient"):
        vpgcr.Solver(CELL.A, gradient=gradient, project_source=True)
    with pytest.raises(ValueError, match="gradient has a NaN"):
        vpgcr.Solver(CELL.A, gradient=gradient * complex(1, np.nan))

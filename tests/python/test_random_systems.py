"""x itself, part by part, against a refined direct solve. VPGCR_TEST_SEEDS asks for a longer search."""

import os

import numpy as np
import pytest

import vpgcr

from .hard_systems import HIDDEN_BODIES, Simplices, random_system, refined_direct_solve, worst_error
from .systems import error_of, has_warning

pytestmark = pytest.mark.filterwarnings("ignore")

# 1213 is nearly singular: a trial in FP64 finds a null vector, and plain steps undo a correction.
SEEDS = [*range(int(os.environ.get("VPGCR_TEST_SEEDS", 40))), 1213, *HIDDEN_BODIES]
# What the default tolerance promises, and a factor of ten for the estimate's own error.
LARGEST_ERROR = 1e-4


@pytest.mark.parametrize("seed", SEEDS)
def test_no_solve_is_converged_and_wrong_without_a_warning(seed):
    system = random_system(seed)
    exact = refined_direct_solve(system.A, system.b)
    for precision in ("auto", "fp64", "fp32", "fp16", "bf16"):
        x, report = vpgcr.solve(system.A, system.b, inner_precision=precision)
        error, part = worst_error(system, x, exact)
        story = f"{precision}: {part} is off by {error:.0e}; {system.story}; {report.notes}"
        claims_x = report.converged or report.reason == "precision_limit"
        assert error < LARGEST_ERROR or not claims_x or has_warning(report), story
        # Rows and columns in unrelated units, on top of a contrast, can defeat every method.
        assert claims_x or precision != "auto" or "units of rows and columns" in system.story, story
        assert report.reason != "incompatible_source", story


def test_a_floating_body_that_the_units_hide_gets_factors_in_fp64(factors):
    system = random_system(1007)
    x, report = vpgcr.solve(system.A, system.b, preconditioner="direct")
    assert report.inner_precision == "fp64"
    assert worst_error(system, x, refined_direct_solve(system.A, system.b))[0] < 10 * LARGEST_ERROR


# The last leaks enough for multigrid to see it, but not for factors in FP32.
@pytest.mark.parametrize("seed", [*HIDDEN_BODIES, 23063])
def test_factors_find_the_level_of_a_floating_body(factors, seed):
    system = random_system(seed)
    x, report = vpgcr.solve(system.A, system.b, preconditioner="direct")
    error, part = worst_error(system, x, refined_direct_solve(system.A, system.b))
    assert report.converged and error < LARGEST_ERROR, (part, error, report.notes)


def test_an_insulating_wall_between_two_electrodes_needs_no_refinement():
    mesh = Simplices(16, 3, np.random.default_rng(0))
    A = mesh.laplacian(np.where(abs(16 * mesh.centres[:, 0] - 8.5) < 0.5, 1e-10, 1))
    along = mesh.grid[:, 0]
    free = (along > 0) & (along < 1)
    A, b = A[free][:, free], -(A @ (along == 1))[free]
    x, report = vpgcr.solve(A, b, direct="never")
    assert report.converged and "refined" not in [message.code for message in report.messages]
    assert error_of(x, refined_direct_solve(A, b)) < 1e-6

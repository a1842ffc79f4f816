"""Programs that were written for hypre's AMS."""

import pytest
import scipy.sparse

from .conftest import lacking
from .systems import plane_system, with_interpolations


@pytest.fixture(scope="module")
def folder(files):
    return files()


@pytest.fixture(scope="module")
def hypre(real, folder):
    """A function that runs such a program on an edge problem."""
    if b"PCHYPRESetDiscreteGradient" not in (real.folder / "driver").read_bytes():
        lacking("this PETSc has no hypre")
    return lambda steps, *options, **settings: real.drive(
        f"load={folder},{steps},solve,view", *options, **settings
    )


def test_one_program_runs_with_hypre_and_with_vpgcr(hypre):
    steps = "ams,gradient,coordinates,options"
    without_plugin = hypre(steps, "-ksp_type gcr", plugin=False)
    with_plugin = hypre(steps, "-ksp_type gcr")
    assert "HYPRE AMS" in with_plugin.out
    assert with_plugin.converged() == without_plugin.converged()
    assert with_plugin.solves == without_plugin.solves

    switched = hypre(steps, "-ksp_type gcr -pc_type vpgcr")
    assert switched.converged() == [1]
    assert switched.solvers[0]["preconditioner"] == "ams"


@pytest.mark.parametrize(("ranks", "is_plane"), [(1, False), (2, False), (1, True)])
def test_every_form_of_the_coordinates_serves_alike(hypre, folder, files, ranks, is_plane):
    options = "-ksp_type gcr -pc_type vpgcr -pc_vpgcr_recover never"
    if is_plane:
        folder, options = files(**with_interpolations(plane_system(29))), options + " -plane yes"
    forms = [
        "coordinates",
        "constant_vectors",
        "interpolation",
        "interpolation_by_axis",
        "compose_interpolation",
    ]
    each = (f"{form},solve,view,reset,load={folder},gradient" for form in forms)
    result = hypre(f"load={folder},ams,options,hints,gradient," + ",".join(each), options, ranks=ranks)
    result.converged(len(forms) + 1)
    *cycles, with_gradient_alone = (solver["iterations"] for solver in result.solvers[::ranks])
    assert max(cycles) - min(cycles) <= 2
    assert with_gradient_alone > 1.5 * max(cycles)


@pytest.mark.parametrize("form", ["constant_vectors", "interpolation_by_axis"])
def test_what_hypre_was_handed_reaches_the_blocks_of_asm(hypre, form):
    options = "-ksp_type gcr -pc_type asm -pc_asm_type basic -pc_asm_overlap 2 -sub_pc_type vpgcr"
    result = hypre(f"ams,gradient,{form},options", options, ranks=2)
    assert result.converged()[0] <= 16
    assert result.solvers[0]["preconditioner"] == "ams"


def test_type_that_is_fixed_in_the_source_is_replaced(hypre):
    options = "-ksp_type gcr -pc_vpgcr_replace_hypre -pc_vpgcr_inner_precision fp32"
    result = hypre("options,ams,gradient,coordinates", options)
    assert result.converged() == [1]
    assert "hypre's type: ams" in result.out
    assert (result.solvers[0]["preconditioner"], result.solvers[0]["inner_precision"]) == ("ams", "fp32")


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_composed_prolongation_is_cut_to_each_subdomain(real, files, gallery, ranks):
    """Only the solver looks at the values, so its refusal shows that they reached it."""
    prolongation = scipy.sparse.eye(gallery("definite:8")["A"].shape[0], 1000, format="csr")
    steps = ",options,compose_gradient,coordinates,compose_prolongation,solve"
    real.drive(f"load={files(P=prolongation)}{steps}", ranks=ranks).converged()
    spoilt = real.drive(f"load={files(P=float('nan') * prolongation)}{steps}", ranks=ranks)
    assert spoilt.status != 0 and "the prolongation" in str(spoilt), spoilt


def test_dimension_tells_the_columns_of_a_composed_interpolation(real, files):
    """G has lost a column, and the number of nodes divides by three, so the shapes suggest three axes."""
    system = with_interpolations(plane_system(29))
    steps = (
        f"load={files(**system | {'G': system['G'][:, 1:]})},options,compose_gradient,compose_interpolation"
    )
    result = real.drive(steps + ",solve,view", "-ksp_type gcr -pc_type vpgcr -pc_vpgcr_dimension 2")
    result.converged()
    whole = real.drive(f"load={files(**system)},options,compose_gradient,compose_interpolation,solve,view")
    assert "-pc_vpgcr_dimension 2" in result.out
    assert result.solvers[0]["iterations"] <= whole.solvers[0]["iterations"] + 2

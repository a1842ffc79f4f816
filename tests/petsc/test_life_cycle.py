"""Matrix formats, new matrices, and the kinds of PETSc."""

import pytest

on_one_rank_and_two = pytest.mark.parametrize("ranks", [1, 2])


def counts(result, ranks):
    return [(solver["setups"], solver["updates"]) for solver in result.solvers[::ranks]]


@on_one_rank_and_two
def test_only_a_new_pattern_or_gradient_needs_a_new_set_up(real, edges, ranks):
    changes = ["options", "new_values", "coordinates,new_values", "other_pmat", "new_pattern,convert=aij"]
    changes.append("compose_gradient,new_values")
    result = real.drive(
        edges + ",solve" + "".join(f",{change},solve,view" for change in changes), ranks=ranks
    )
    result.converged(len(changes) + 1)
    assert counts(result, ranks) == [(1, 0), (1, 1), (1, 2), (1, 3), (2, 3), (3, 3)]


@on_one_rank_and_two
def test_reset_makes_room_for_another_mesh(real, edges, files, ranks):
    result = real.drive(f"{edges},solve,view,reset,load={files('electrostatic:16')},solve,view", ranks=ranks)
    result.converged(2)
    assert [solver["preconditioner"] for solver in result.solvers[::ranks]] == ["ams", "amg"]


@on_one_rank_and_two
@pytest.mark.parametrize(("problem", "kind"), [("magnet:8", "petsc-real"), ("eddy:8", "petsc-complex")])
def test_formats_give_the_same_solve(petsc, files, problem, kind, ranks):
    load = f"load={files(problem, kind)}"
    formats = ["aij", "baij", "sbaij", "nest"]
    steps = "".join(f",{load},convert={name},solve" for name in formats)
    result = petsc(kind).drive(f"{load},options,compose_gradient,coordinates{steps},view", ranks=ranks)
    assert len(set(result.converged(len(formats)))) == 1
    assert counts(result, ranks) == [(1, len(formats) - 1)]


@on_one_rank_and_two
def test_64_bit_indices(petsc, files, ranks):
    steps = (
        f"load={files(kind='petsc64-real')},options,compose_gradient,coordinates,solve,new_values,solve,view"
    )
    result = petsc("petsc64-real").drive(steps, ranks=ranks)
    result.converged(2)
    assert result.solvers[0]["preconditioner"] == "ams" and counts(result, ranks) == [(1, 1)]


def test_help_and_view_show_the_options(real, files):
    steps = f"load={files('electrostatic:8')},prefix=field_,options,solve,view"
    options = (
        "-field_ksp_type gcr -field_pc_type vpgcr -field_pc_vpgcr_inner fp16 -field_pc_vpgcr_reuse -help"
    )
    result = real.drive(steps, options)
    result.converged()
    for name in ["tolerance", "inner_precision", "preconditioner", "device", "threads", "overlap"]:
        assert f"-field_pc_vpgcr_{name}" in result.out
    assert "with -pc_vpgcr_inner_precision fp16 -pc_vpgcr_reuse true" in result.out
    assert result.solvers[0]["inner_precision"] == "fp16"


@pytest.mark.parametrize("order", [("vpgcr", "lu"), ("lu", "vpgcr")])
def test_our_mumps_lives_beside_that_of_petsc(real, files, order):
    """The two libraries have the same symbols. Both factor here, in one process."""
    ours, theirs = (f"-sub_{order.index(name)}_pc" for name in ("vpgcr", "lu"))
    options = (
        f"-ksp_type gcr -pc_type composite -pc_composite_pcs {','.join(order)} {ours}_vpgcr_device cpu "
        f"{ours}_vpgcr_preconditioner direct {theirs}_factor_mat_solver_type mumps"
    )
    result = real.drive(f"load={files()},options,solve,view", options)
    result.converged()
    assert "sparse factors" in result.out and "MUMPS run parameters" in result.out, result

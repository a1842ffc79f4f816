"""Bad input becomes a PETSc error that names the cause."""

import numpy as np
import pytest


def assert_refused(result, message):
    assert result.status != 0 and not result.solves, result
    assert "PETSC ERROR" in str(result) and message in str(result), result
    assert "Caught signal" not in str(result), result


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("-pc_vpgcr_precision fp16", "there is no option -pc_vpgcr_precision"),
        ("-pc_vpgcr_inner_precision fp8", "inner_precision cannot be 'fp8'"),
        ("-pc_vpgcr_overlap -1", "overlap cannot be negative"),
        ("-pc_vpgcr_storage upper", "use the format sbaij"),
        ("-pc_vpgcr_device cuda:99", "GPU"),
        ("-pc_vpgcr_memory_limit 1000", "memory_limit is"),
    ],
)
def test_bad_option(real, edges, options, message):
    assert_refused(real.drive(edges + ",solve", f"-ksp_type gcr -pc_type vpgcr {options}"), message)


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("G", lambda g: g[1:], "the gradient has 3031 rows, but the matrix has 3032"),
        ("G", lambda g: g[np.random.default_rng(1).permutation(g.shape[0])], "the gradient does not fit A"),
        ("xyz", lambda xyz: xyz[1:], "got 728 nodes over all ranks, but the gradient has 729 columns"),
    ],
)
def test_bad_gradient_or_coordinates(real, files, gallery, name, spoil, message):
    folder = files(**{name: spoil(gallery("definite:8")[name])})
    assert_refused(real.drive(f"load={folder},options,compose_gradient,coordinates,solve"), message)


def test_complex_prolongation(petsc, files, gallery):
    folder = files("eddy:8", "petsc-complex", P=1j * gallery("eddy:8")["G"])
    result = petsc("petsc-complex").drive(f"load={folder},options,compose_prolongation,solve")
    assert_refused(result, "the prolongation has complex entries")


def test_matrix_without_entries(real, edges):
    assert_refused(real.drive(edges + ",convert=shell,solve"), "stores no entries")


def test_fault_on_one_rank_is_an_error_on_all_and_can_be_mended(real, files, gallery):
    a = gallery("definite:8")["A"].copy()
    a.data[-1] = np.nan
    steps = f"load={files(A=a)},options,compose_gradient,coordinates,try_solve,try_solve,load={files()},solve"
    result = real.run(
        real.folder / "driver", "-steps", steps, "-ksp_type", "gcr", "-pc_type", "vpgcr", ranks=2
    )
    assert result.out.count("returned: error") == 4, result
    result.converged()


def test_plugin_of_another_petsc(real, petsc, edges):
    result = real.drive(edges + ",solve", plugin=petsc("petsc-complex").plugin)
    assert_refused(result, "with complex scalars and 32-bit indices, but the program uses another")

"""Every form in which a system may come."""

import numpy as np
import pytest
import scipy.sparse as sp

import vpgcr

from .systems import assert_solves, edges, random, tridiagonal, unsymmetric

FORMATS = ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"]


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("factor", [1, 1 + 2j])
def test_every_sparse_format(name, kind, factor):
    A, b = factor * unsymmetric(), random(12)
    assert_solves(A, b, vpgcr.solve(getattr(sp, f"{name}_{kind}")(A), b))


@pytest.mark.parametrize(
    "form",
    [
        lambda A: A.toarray(),
        lambda A: A.toarray(order="F"),
        lambda A: A.toarray().tolist(),
        lambda A: sp.csr_matrix(A).todense(),
        lambda A: A.tobsr(blocksize=(2, 3)),
    ],
)
def test_dense_and_blocked_matrices(form):
    A, b = unsymmetric(), random(12)
    assert_solves(A, b, vpgcr.solve(form(A), b))


def test_diagonals_that_are_padded_outside_the_matrix():
    A, b = sp.dia_array((np.outer([1, 7, 3], np.ones(15)), [-2, 0, 1]), shape=(12, 12)), random(12)
    assert_solves(A.toarray(), b, vpgcr.solve(A, b))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", ">f8", "g", "c8", "c16", "G"])
def test_every_type_of_number(dtype):
    A = (
        unsymmetric().toarray() if dtype != "?" else np.eye(12) + np.eye(12, k=5) + np.eye(12, k=-11)
    ).astype(dtype)
    b = np.arange(12).astype(dtype)
    x, report = vpgcr.solve(A, b)
    assert x.dtype == (np.complex128 if A.dtype.kind == "c" else np.float64)
    assert_solves(A.astype(x.dtype), b.astype(x.dtype), (x, report))


@pytest.mark.parametrize("name", ["csr", "csc"])
@pytest.mark.parametrize(
    "offsets, indices", [("i8", "i8"), ("i8", "i4"), ("i4", "i8"), ("u1", "i2"), (">i4", "u8")]
)
def test_every_type_of_index(name, offsets, indices):
    A, b = unsymmetric().asformat(name), random(12)
    A.indptr, A.indices = A.indptr.astype(offsets), A.indices.astype(indices)
    assert_solves(unsymmetric(), b, vpgcr.solve(A, b))


def test_strided_arrays_with_spare_room():
    A, b = unsymmetric(), random(12)
    A.data, A.indices = (
        np.repeat(np.append(A.data, np.nan), 2)[::2],
        np.repeat(np.append(A.indices, -1), 2)[::2],
    )
    assert_solves(unsymmetric(), b, vpgcr.solve(A, b))


def test_repeated_entries_are_summed_in_fp64_and_left_in_place():
    A = sp.coo_array((np.array([100, 1, 100], np.int8), ([1, 0, 1], [1, 0, 1])))
    assert vpgcr.solve(A, [1, 200])[0] == pytest.approx([1, 1])
    assert A.row.tolist() == [1, 0, 1]


@pytest.mark.parametrize("name", ["coo", "bsr", "lil", "dok"])
def test_explicit_zeros_stay_in_the_pattern_for_update(name):
    full = tridiagonal(12).tocsr()
    zeroed = full.copy()
    zeroed.data[zeroed.data < 0] = 0
    given = zeroed.tobsr((1, 1)) if name == "bsr" else zeroed.asformat(name)
    solver = vpgcr.Solver(given)
    solver.update(full)
    assert solver.solve(full @ np.ones(12))[0] == pytest.approx(np.ones(12))


def unaligned(array):
    return np.frombuffer(b"." + array.tobytes(), array.dtype, offset=1)


@pytest.mark.parametrize("matrix_type", [float, complex])
@pytest.mark.parametrize("vector_type", [float, complex])
@pytest.mark.parametrize(
    "view",
    [
        lambda b: b[:12, 0],
        lambda b: b[::-2, 1],
        lambda b: b[:12, :1],
        lambda b: b[:12],
        lambda b: np.asfortranarray(b[:12]),
        lambda b: b[::2, ::-2],
        lambda b: np.broadcast_to(b[:12, :1], (12, 3)),
        lambda b: unaligned(b[:12, 0]),
        lambda b: b[:12].tolist(),
    ],
)
def test_any_layout_and_any_mix_of_real_and_complex(matrix_type, vector_type, view):
    A = unsymmetric() * (1 + 2j if matrix_type is complex else 1)
    b = view(random(24, 4, dtype=vector_type))
    before = np.array(b)
    for x, report in (vpgcr.solve(A, b), vpgcr.Solver(A).solve(b), vpgcr.Solver(A).solve(b, x0=b)):
        assert x.dtype == np.result_type(matrix_type, vector_type)
        assert len(report.columns) == before.size // 12
        assert_solves(A, before, (x, report))
    assert np.array_equal(b, before)


def test_one_triangle():
    A, b = tridiagonal(12), random(12)
    assert_solves(A, b, vpgcr.solve(sp.triu(A, format="csc"), b, storage="upper"))
    with pytest.warns(RuntimeWarning, match='storage="upper"') as caught:
        assert_solves(sp.triu(A), b, vpgcr.solve(sp.triu(A), b))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", vpgcr.gallery_names()[:6])
def test_gallery(name):
    system = vpgcr.gallery_system(f"{name}:8")
    x, report = vpgcr.solve(system.matrix, system.rhs, **edges(system))
    assert_solves(system.matrix, system.rhs, (x, report))
    assert np.iscomplexobj(x) == (name in ("eddy", "wave"))
    assert (system.gradient is None) == (name == "electrostatic")


@pytest.mark.parametrize("name", vpgcr.gallery_names()[6:])
def test_second_order_gallery_has_the_lowest_order_gradient(name):
    system, lowest = vpgcr.gallery_system(f"{name}:8"), vpgcr.gallery_system("magnet:8").gradient
    assert system.gradient.shape == (system.matrix.shape[0], len(system.coordinates)) == (17584, 729)
    assert system.gradient.nnz == lowest.nnz and (system.gradient[: lowest.shape[0]] != lowest).nnz == 0


def test_coordinates_in_either_order_and_the_interpolation_give_one_method():
    system = vpgcr.gallery_system("magnet:8")
    A, b, G, xyz = system.matrix, system.rhs, system.gradient, system.coordinates
    assert xyz[[1, 9, 81]].tolist() == [[0, 0, 1 / 8], [0, 1 / 8, 0], [1 / 8, 0, 0]]
    parts = [abs(G).multiply((G @ xyz[:, [axis]]) / 2) for axis in range(3)]
    interpolation = sum(sp.kron(part, np.eye(3)[[axis]]) for axis, part in enumerate(parts))

    steps = []
    for given in (
        {"coordinates": xyz},
        {"coordinates": np.ascontiguousarray(xyz)},
        {"interpolation": interpolation},
    ):
        x, report = vpgcr.solve(A, b, gradient=G.astype(np.int8).tocsc(), preconditioner="ams", **given)
        assert_solves(A, b, (x, report))
        steps.append(report.iterations)
    assert steps[0] == steps[1] and abs(steps[2] - steps[0]) <= 2


@pytest.mark.parametrize("factor", [1, 1j])
def test_the_preconditioner_comes_from_its_own_matrix(factor):
    A, b, direct = tridiagonal(40), random(40), {"preconditioner": "lu", "inner_solver": "none"}
    exact = vpgcr.solve(A, b, preconditioner_matrix=factor * A, **direct)
    rough = vpgcr.solve(A, b, preconditioner_matrix=factor * tridiagonal(40, diagonal=3.0), **direct)
    assert_solves(A, b, exact)
    assert_solves(A, b, rough)
    assert exact[1].iterations == 1 and rough[1].iterations > 5


def test_the_prolongation_reaches_the_solver():
    A, b = tridiagonal(12), random(12)
    assert_solves(A, b, vpgcr.solve(A, b, prolongation=sp.eye(12, 4)))
    with pytest.raises(ValueError, match="the prolongation has 11 rows"):
        vpgcr.solve(A, b, prolongation=sp.eye(11, 4))
    with pytest.raises(ValueError, match="the prolongation has 11 rows"):
        vpgcr.Solver(A, prolongation=sp.eye(11, 4))

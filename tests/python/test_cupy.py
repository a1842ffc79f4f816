"""Matrices and vectors that are on the GPU. Skipped without one, unless VPGCR_REQUIRE_GPU is set."""

import os

import numpy as np
import pytest

import vpgcr

from .systems import assert_solves, random, tridiagonal, unsymmetric

try:
    import cupy
    import cupyx.scipy.sparse as cusp

    CARDS = cupy.cuda.runtime.getDeviceCount()
except (ImportError, RuntimeError):
    if os.environ.get("VPGCR_REQUIRE_GPU"):
        raise
    CARDS = 0

pytestmark = pytest.mark.skipif(CARDS == 0, reason="needs CuPy and a GPU")


def on_host(outcome):
    x, report = outcome
    assert isinstance(x, cupy.ndarray) and report.device == f"cuda:{x.device.id}"
    return x.get(), report


def on_gpu(matrix, name="csr"):
    if name == "dense":
        return cupy.asarray(matrix.toarray())
    if name == "dia":
        dia = matrix.todia()
        return cusp.dia_matrix((cupy.asarray(dia.data), cupy.asarray(dia.offsets)), shape=dia.shape)
    return getattr(cusp, f"{name}_matrix")(matrix)


@pytest.mark.parametrize("name", ["csr", "csc", "coo", "dia", "dense"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_every_format(name, dtype):
    A, b = (unsymmetric() * (1 + 2j if dtype is np.complex128 else 1)).astype(dtype), random(12)
    assert_solves(A, b, on_host(vpgcr.solve(on_gpu(A, name), cupy.asarray(b))))


@pytest.mark.parametrize("dtype", [float, complex])
@pytest.mark.parametrize("view", [lambda b: b[::-2, 1], lambda b: b[:12], lambda b: b[::2, ::2]])
def test_any_layout_with_a_guess(view, dtype):
    A, b = unsymmetric(), random(24, 4, dtype=dtype)
    solver, gpu_b = vpgcr.Solver(on_gpu(A)), view(cupy.asarray(b))
    assert_solves(A, view(b), on_host(solver.solve(gpu_b)))
    assert_solves(A, view(b), on_host(solver.solve(gpu_b, x0=gpu_b)))
    assert np.array_equal(gpu_b.get(), view(b))


def test_host_and_gpu_arguments_mix():
    A, b = unsymmetric(), random(12)
    assert_solves(A, b, vpgcr.solve(on_gpu(A), b))
    assert_solves(A, b, on_host(vpgcr.Solver(A).solve(cupy.asarray(b))))


def test_edge_elements_and_an_update_give_what_host_arrays_give():
    system = vpgcr.gallery_system("eddy:16")
    A, b, G, xyz = system.matrix, system.rhs, system.gradient, system.coordinates
    second = A.copy()
    second.data = A.data.real + 2j * A.data.imag
    from_host = vpgcr.Solver(A, gradient=G, coordinates=xyz)
    from_gpu = vpgcr.Solver(on_gpu(A), gradient=on_gpu(G), coordinates=cupy.asarray(xyz, order="C"))
    from_host.update(second)
    from_gpu.update(on_gpu(second))
    x, report = on_host(from_gpu.solve(cupy.asarray(b)))
    assert_solves(second, b, (x, report))
    assert report.preconditioner == "ams"
    assert np.array_equal(x, from_host.solve(b)[0])


def test_work_queued_on_the_current_stream_comes_first():
    late_copy = cupy.ElementwiseKernel(
        "float64 value",
        "float64 copy",
        "for (const long long start = clock64(); clock64() - start < 200000000;) {} copy = value;",
        "late_copy",
    )
    A, second, b = unsymmetric(), tridiagonal(12), random(12)
    gpu_A, gpu_b, values = on_gpu(A), cupy.asarray(b), cupy.asarray(second.data)
    solver, late_b = vpgcr.Solver(gpu_A), cupy.full(12, np.nan)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        late_copy(values, gpu_A.data)
        solver.update(gpu_A)
        late_copy(gpu_b, late_b)
        outcome = solver.solve(late_b)
    assert_solves(second, b, on_host(outcome))


@pytest.mark.parametrize(
    "name, part", [("csr", "indices"), ("csr", "indptr"), ("csc", "indices"), ("coo", "row")]
)
@pytest.mark.parametrize("index", [-3, 10**9])
def test_damaged_indices_leave_the_gpu_usable(name, part, index):
    A, b = unsymmetric(), random(12)
    damaged = on_gpu(A, name)
    getattr(damaged, part)[2] = index
    with pytest.raises(ValueError, match=r"\bA\b"):
        vpgcr.Solver(damaged)
    assert_solves(A, b, on_host(vpgcr.solve(on_gpu(A), cupy.asarray(b))))


def test_arrays_in_the_wrong_place():
    A, b = unsymmetric(), cupy.asarray(random(12))
    with pytest.raises(ValueError, match="solver is on cpu"):
        vpgcr.Solver(on_gpu(A), device="cpu")
    with pytest.raises(ValueError, match="solver is on cpu"):
        vpgcr.Solver(A, device="cpu").solve(b)
    with pytest.raises(TypeError, match="both be CuPy"):
        vpgcr.solve(A, b, x0=random(12))


@pytest.mark.skipif(CARDS == 1, reason="needs two GPUs")
def test_the_solver_follows_the_arrays_to_their_card():
    A, b = unsymmetric(), random(12)
    with cupy.cuda.Device(1):
        gpu_A, gpu_b = on_gpu(A, "coo"), cupy.asarray(b.astype(np.float32))
    x, report = vpgcr.solve(gpu_A, gpu_b)
    assert (x.device.id, cupy.cuda.Device().id) == (1, 0)
    assert_solves(A, gpu_b.get(), on_host((x, report)))
    with pytest.raises(ValueError, match="A is on cuda:1, b is on cuda:0"):
        vpgcr.solve(gpu_A, cupy.asarray(b))

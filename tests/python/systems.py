"""Small systems, and NumPy's judgement of their solutions."""

from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

ROOT = Path(__file__).parents[2]
# Only so that a hang fails its test.
PATIENCE_SECONDS = 120
# Options under which a solve takes many outer steps.
STEP_BY_STEP = {"inner_solver": "none", "preconditioner": "jacobi"}


def tridiagonal(rows, lower=-1.0, diagonal=2.0, upper=-1.0):
    return sp.diags_array([lower, diagonal, upper], offsets=[-1, 0, 1], shape=(rows, rows)).tocsr()


def unsymmetric(rows=12):
    """Its transpose has other solutions, and its entries fit any type."""
    return tridiagonal(rows, 1.0, 7.0, 3.0)


def random(*shape, dtype=float):
    generator = np.random.default_rng(shape)
    values = generator.standard_normal(shape)
    return values + 1j * generator.standard_normal(shape) if dtype is complex else values


def edges(system):
    return {"gradient": system.gradient, "coordinates": system.coordinates}


def assert_solves(A, b, outcome, tolerance=1e-8):
    x, report = outcome
    assert report.converged, report
    assert type(x) is np.ndarray and x.shape == np.shape(b)
    residual = np.max(np.linalg.norm(b - A @ x, axis=0) / np.linalg.norm(b, axis=0))
    assert residual <= 1.01 * tolerance
    assert report.relative_residual == pytest.approx(residual, rel=1e-3, abs=1e-13)

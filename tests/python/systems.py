"""Small systems, and NumPy's judgement of their solutions."""

import itertools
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
    # Another order of summation changes the residual by the rounding of its terms.
    terms = np.max(np.linalg.norm(abs(A) @ abs(x), axis=0) / np.linalg.norm(b, axis=0))
    assert report.relative_residual == pytest.approx(residual, rel=1e-3, abs=max(1e-13, 1e-16 * terms))


def has_warning(report, words=""):
    return any(note.startswith("Warning: ") and words in note for note in report.notes)


def error_of(x, exact):
    return np.linalg.norm(x - exact) / np.linalg.norm(exact)


def laplacian(*sides):
    matrix = tridiagonal(sides[0])
    for side in sides[1:]:
        matrix = sp.kronsum(matrix, tridiagonal(side))
    return sp.csr_array(matrix)


class StaggeredGrid:
    """Edges of a tensor grid in two or three dimensions, with those in the walls removed."""

    def __init__(self, *ticks):
        axes = range(len(ticks))

        def difference(along, shortened):
            """Along one axis, of values that lie between the nodes on the `shortened` axes."""
            matrix = sp.eye_array(1)
            for axis in axes:
                size = len(ticks[axis]) - (axis in shortened)
                step = sp.eye_array(size - 1, size, k=1) - sp.eye_array(size - 1, size)
                matrix = sp.kron(matrix, step if axis == along else sp.eye_array(size), "csr")
            return matrix

        gradient = sp.vstack([difference(axis, ()) for axis in axes], "csr")
        faces = [
            [difference(a, (b,)) if k == b else -difference(b, (a,)) if k == a else None for k in axes]
            for a, b in itertools.combinations(axes, 2)
        ]
        curl = sp.block_array(faces, format="csr")
        self.nodes = np.stack(np.meshgrid(*ticks, indexing="ij"), axis=-1).reshape(-1, len(ticks))
        middles = abs(gradient) @ self.nodes / 2
        inner = self.is_inner(middles)
        self.gradient, self.curl, self.middles = gradient[inner], curl[:, inner], middles[inner]
        self.curl_curl = sp.csr_array(self.curl.T @ self.curl)
        self.parts = {"gradient": self.gradient, "coordinates": self.nodes}

    def is_inner(self, points):
        return ((points > self.nodes.min(axis=0)) & (points < self.nodes.max(axis=0))).all(axis=1)

    def current_loops(self):
        """A source without divergence."""
        return self.curl.T @ random(self.curl.shape[0])

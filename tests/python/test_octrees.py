"""Recovery on meshes with hanging nodes."""

import numpy as np
import pytest
import scipy.sparse as sp

from .formulations import reference
from .systems import StaggeredGrid, error_of, random
from .test_recovery import FOUND, scaled, solve_alone

pytestmark = pytest.mark.filterwarnings("ignore")

CELLS = 8
CENTRES = np.moveaxis(np.indices([CELLS] * 3), 0, -1) + 0.5
SPLIT_CELLS = {
    "half": CENTRES[..., 0] < CELLS / 2,
    "ball": np.linalg.norm(CENTRES - [4.2, 3.9, 3.6], axis=-1) < 2.6,
    "slab one cell thick": (CENTRES[..., 0] == 3.5) & (abs(CENTRES[..., 1:] - 4).max(axis=-1) < 2),
    "lone cells": np.isin(CENTRES, [2.5, 5.5]).all(axis=-1),
}


def expansion(is_split):
    """Returns the grid with all cells split, the map from the tree's edges to its own, and their middles."""
    cells = len(is_split)
    grid = StaggeredGrid(*[np.arange(2 * cells + 1.0)] * 3)
    along = abs(grid.gradient @ grid.nodes).argmax(axis=1)
    edges = np.arange(len(along))
    corners = list(np.ndindex(2, 2, 2))
    around = [
        np.clip((grid.middles + np.subtract(c, 0.5) / 2) // 2, 0, cells - 1).astype(int) for c in corners
    ]
    is_fine = np.all([is_split[tuple(places.T)] for places in around], axis=0)
    sources = []
    for corner in corners:
        # Any other edge is the mean of the coarse edges around it.
        parent = 2 * np.where(corner, np.ceil(grid.middles / 2), np.floor(grid.middles / 2))
        parent[edges, along] = 2 * (grid.middles[edges, along] // 2) + 1
        sources.append(np.where(is_fine[:, None], grid.middles, parent))
    middles, columns = np.unique(np.concatenate(sources), axis=0, return_inverse=True)
    weights = np.tile(np.where(is_fine, 1 / 8, 1 / 16), 8)
    is_kept = grid.is_inner(middles)
    expand = sp.csr_array((weights, (np.tile(edges, 8), columns.ravel())))[:, is_kept]
    return grid, expand, middles[is_kept]


def octree(is_split):
    """Returns the curl-curl matrix, the diagonal of a mass matrix, and the edges' middles and lengths."""
    grid, expand, middles = expansion(is_split)
    lengths = np.where((middles % 1 == 0).all(axis=1), 2.0, 1.0)
    return expand.T @ grid.curl_curl @ expand, (expand**2).sum(axis=0), middles, lengths


def test_a_fine_half_beside_a_coarse_one():
    """The nodes between them hang, so some rows of the gradient have five entries."""
    grid, expand, _ = expansion(np.indices([6] * 3)[0] < 3)
    A = sp.csr_array(expand.T @ (grid.curl_curl + 1e-4 * sp.eye_array(expand.shape[0])) @ expand)
    b = random(A.shape[0])
    x, report = solve_alone(A, b)
    assert report.recovered == FOUND and report.iterations <= 10
    assert error_of(x, reference(A, b)) < 1e-5


@pytest.mark.parametrize("power", [0, 1])
@pytest.mark.parametrize("shape", SPLIT_CELLS)
def test_every_gradient_is_found(shape, power):
    """A small residual does not fix x in the air, so one missing node would show in it."""
    curl_curl, mass, middles, lengths = octree(SPLIT_CELLS[shape])
    A = curl_curl + sp.diags_array(1j * mass * np.where(middles[:, 2] < 7, 1e-2, 1e-6))
    A = scaled(A, lengths**power)
    b = A @ random(A.shape[0])
    x, report = solve_alone(A, b)
    assert report.converged and report.recovered == FOUND and report.iterations <= 16
    assert error_of(x, reference(A, b)) < 1e-5


@pytest.mark.parametrize("seed", range(4))
def test_cells_split_at_random_give_the_right_field(seed):
    """Some stars are missed among these. That may cost steps, but x must not be trusted too early."""
    is_split = np.pad(np.random.default_rng(seed).random([CELLS - 2] * 3) < 0.05 * (1 + seed), 1)
    curl_curl, mass, middles, _ = octree(is_split)
    A = sp.csr_array(curl_curl + sp.diags_array(1j * mass * np.where(middles[:, 2] < 7, 1e-2, 1e-6)))
    expected_x = random(A.shape[0])
    x, report = solve_alone(A, A @ expected_x)
    assert report.converged and error_of(x, expected_x) < 1e-5


def test_a_mass_term_in_the_real_part():
    curl_curl, mass, _, _ = octree(SPLIT_CELLS["ball"])
    A = sp.csr_array(curl_curl + sp.diags_array(1e-4 * mass))
    b = random(A.shape[0])
    x, report = solve_alone(A, b)
    assert report.recovered == FOUND and report.iterations <= 15
    assert error_of(x, reference(A, b)) < 1e-5

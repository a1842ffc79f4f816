"""A cell that is periodic in x and y, with a phase shift, between two metal plates."""

import numpy as np
import scipy.sparse as sp

from .formulations import Box, Case


def _folding(places, phases):
    """From the items with x < 1 and y < 1 to all. Also returns which those are."""
    is_far = np.isclose(places[:, :2], 1)
    kept = ~is_far.any(axis=1)
    numbers = {tuple(place): i for i, place in enumerate(places[kept].round(9))}
    masters = [numbers[tuple(place)] for place in (places - np.pad(is_far, [(0, 0), (0, 1)])).round(9)]
    return sp.csr_array((np.exp(1j * is_far @ phases), (np.arange(len(places)), masters))), kept


def floquet_cell(cells_across, phases, wavenumber=2.0, loss=0.3):
    box = Box(cells_across)
    edges, kept_edges = _folding(box.middles, phases)
    nodes, kept_nodes = _folding(box.grid, phases)
    free = ~np.isin(box.middles[kept_edges, 2], [0, 1])
    edges = edges[:, free]
    permittivity = np.where(box.block(0.3, 0.7), 4 - 1j * loss, 1)
    whole = box.curl_curl(walls=True) - wavenumber**2 * box.mass(permittivity, walls=True)
    unfolded = box.all_gradient[kept_edges][free]
    interpolation = sum(
        sp.kron(sp.diags_array(step / 2) @ abs(unfolded) @ nodes, np.eye(3)[[axis]], "csr")
        for axis, step in enumerate((unfolded @ box.points).T)
    )
    source = box.mass(box.block(0.1, 0.5), walls=True) @ box.all_gradient @ box.points[:, 0]
    parts = {"gradient": sp.csr_array(unfolded @ nodes), "interpolation": sp.csr_array(interpolation)}
    case = Case(edges.conj().T @ whole @ edges, edges.conj().T @ source, free.sum(), parts)
    return case, box.points[kept_nodes]

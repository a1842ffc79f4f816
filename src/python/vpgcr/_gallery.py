"""The built-in systems."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core


@dataclass(frozen=True, kw_only=True, eq=False)
class LinearSystem:
    """A system, with matrices as `scipy.sparse.csr_array`. A nodal one has no gradient and no coordinates."""

    matrix: Any
    rhs: NDArray[Any]
    gradient: Any | None
    coordinates: NDArray[np.float64] | None


def gallery_names() -> list[str]:
    """The names that `gallery_system` knows."""
    return _core.gallery_names()


def gallery_system(specification: str) -> LinearSystem:
    """Assembles the system NAME:N, such as "magnet:32", on N x N x N cells. N is a multiple of 8."""
    # Not at the top, where it would delay each start of the `vpgcr` command.
    from scipy.sparse import csr_array

    if not isinstance(specification, str):
        raise TypeError(f"a system is named by a string such as 'magnet:32', not by {specification!r}")
    matrix, rhs, gradient, coordinates = _core.gallery_system(specification)
    return LinearSystem(
        matrix=csr_array(*matrix),
        rhs=rhs,
        gradient=None if gradient is None else csr_array(*gradient),
        coordinates=None if coordinates is None else coordinates.reshape(3, -1).T,
    )

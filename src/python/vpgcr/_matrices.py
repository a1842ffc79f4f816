"""The matrices of a system, in the types that the compiled module takes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _core
from ._arrays import Buffer, buffer, is_complex, numbers
from ._formats import Arrays, compress

INPUT_NAMES = (*_core.transfer_names, "coordinates", "preconditioner_matrix")
_MAY_BE_COMPLEX = ("gradient", "interpolation")


class Compressed(NamedTuple):
    rows: int
    columns: int
    offsets: Buffer
    indices: Buffer
    values: Buffer
    by_columns: bool

    @property
    def is_complex(self) -> bool:
        return is_complex(self.values.array)


class Auxiliary(NamedTuple):
    transfers: dict[str, Compressed | None]
    coordinates: Buffer | None
    preconditioner_matrix: Compressed | None


def convert(
    A: Any, *, as_complex: bool, coordinates: Any = None, preconditioner_matrix: Any = None, **transfers: Any
) -> tuple[Compressed, Auxiliary]:
    """A and the preconditioner matrix become complex if either is, or if `as_complex` says so."""
    a = compress(A, "A")
    p = None if preconditioner_matrix is None else compress(preconditioner_matrix, "preconditioner_matrix")
    as_complex = as_complex or any(is_complex(matrix.values) for matrix in (a, p) if matrix is not None)
    dtype = np.complex128 if as_complex else np.float64
    return _typed(a, dtype), Auxiliary(
        {name: _transfer(transfers.get(name), name, as_complex) for name in _core.transfer_names},
        _coordinates(coordinates),
        None if p is None else _typed(p, dtype),
    )


def _typed(matrix: Arrays, dtype: DTypeLike) -> Compressed:
    return Compressed(
        int(matrix.shape[0]),
        int(matrix.shape[1]),
        buffer(matrix.offsets, matrix.offsets.dtype),
        buffer(matrix.indices, matrix.indices.dtype),
        buffer(matrix.values, dtype),
        matrix.by_columns,
    )


def _transfer(matrix: Any, name: str, of_complex_system: bool) -> Compressed | None:
    if matrix is None:
        return None
    arrays = compress(matrix, name)
    if not is_complex(arrays.values):
        return _typed(arrays, np.float64)
    if name not in _MAY_BE_COMPLEX:
        raise TypeError(f"{name} must be real")
    if not of_complex_system:
        raise TypeError(f"{name} must be real, since A is")
    return _typed(arrays, np.complex128)


def _coordinates(coordinates: Any) -> Buffer | None:
    if coordinates is None:
        return None
    array = numbers(coordinates, "coordinates")
    if is_complex(array):
        raise TypeError("coordinates must be real")
    if array.ndim != 2 or array.shape[1] not in (2, 3):
        raise ValueError(f"coordinates must have the shape (nodes, 2) or (nodes, 3), not {array.shape}")
    return buffer(array, np.float64)

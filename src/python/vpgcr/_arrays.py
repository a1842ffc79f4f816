"""Dense arrays of NumPy or CuPy, and where they live.

CuPy and SciPy are looked up among the loaded modules: whoever has their objects has imported them.
"""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

# NumPy's or CuPy's, which has no type of its own that could be named without importing it.
Array: TypeAlias = NDArray[Any] | Any


class Buffer(NamedTuple):
    """An array in column order, as the compiled module takes it."""

    array: Array
    address: int


def is_cupy(value: object) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(value, cupy.ndarray)


def is_sparse(value: object) -> bool:
    packages = (sys.modules.get(name) for name in ("scipy.sparse", "cupyx.scipy.sparse"))
    return any(package is not None and package.issparse(value) for package in packages)


def namespace(array: Array) -> Any:
    return sys.modules["cupy"] if is_cupy(array) else np


def card_of(**arguments: Any) -> int | None:
    """The GPU that holds those of the arguments that are on one."""
    arrays = {
        name: getattr(value, "data", None) if is_sparse(value) else value for name, value in arguments.items()
    }
    cards = {
        name: int(array.device.id) for name, array in arrays.items() if array is not None and is_cupy(array)
    }
    if len(set(cards.values())) > 1:
        places = ", ".join(f"{name} is on cuda:{card}" for name, card in cards.items())
        raise ValueError(f"the arrays must be on one GPU, but {places}")
    return next(iter(cards.values()), None)


def on_card(card: int | None) -> AbstractContextManager[object]:
    """Makes the card CuPy's current one, so that conversions run where their arrays are."""
    scope: AbstractContextManager[object] = (
        nullcontext() if card is None else sys.modules["cupy"].cuda.Device(card)
    )
    return scope


def current_stream(card: int | None) -> int:
    return 0 if card is None else int(sys.modules["cupy"].cuda.get_current_stream().ptr)


def numbers(value: Any, name: str) -> Array:
    """`value` as a dense array of numbers, without a copy where it is one."""
    if is_sparse(value):
        raise TypeError(f"{name} must be dense: pass its toarray()")
    try:
        array = value if is_cupy(value) else np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} is not an array: {error}") from None
    if array.dtype.kind not in "biufc":
        found = f"an array of {array.dtype}" if array.ndim > 0 else type(value).__name__
        raise TypeError(f"{name} must be an array of numbers, not {found}")
    return array


def is_complex(array: Array | None) -> bool:
    return array is not None and array.dtype.kind == "c"


def buffer(array: Any, dtype: DTypeLike, *, copy: bool = False) -> Buffer:
    if is_cupy(array):
        array = array.astype(dtype, order="F", copy=copy)
        return Buffer(array, array.data.ptr)
    array = array.astype(dtype, order="F", copy=copy or not array.flags.aligned)
    return Buffer(array, array.ctypes.data)

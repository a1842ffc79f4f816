"""Complex right-hand sides for a solver that was set up in real numbers.

With a real A, the real and the imaginary part are two systems of their own, so the set-up serves as it is.
"""

import math
from dataclasses import replace

import numpy as np

from ._arrays import Array, namespace
from ._report import ColumnReport, Report

_NOTE = "A is real, so each complex column was solved as two columns: its real and its imaginary part."


def split(array: Array) -> Array:
    """Column k becomes the columns 2k and 2k + 1."""
    columns = array.reshape(array.shape[0], -1)
    parts = namespace(array).empty((columns.shape[0], 2 * columns.shape[1]), np.float64, order="F")
    parts[:, 0::2] = columns.real
    parts[:, 1::2] = columns.imag
    return parts


def join(parts: Array, shape: tuple[int, ...]) -> Array:
    return (parts[:, 0::2] + 1j * parts[:, 1::2]).reshape(shape)


def join_report(report: Report, b_parts: Array) -> Report:
    """The report on the complex columns, from that on their parts."""
    norms = _norms(b_parts)
    columns = tuple(
        _join_column(report.columns[k], report.columns[k + 1], norms[k], norms[k + 1])
        for k in range(0, len(norms), 2)
    )
    worst = max(column.relative_residual for column in columns)
    return replace(report, relative_residual=worst, columns=columns, notes=(*report.notes, _NOTE))


def _norms(columns: Array) -> list[float]:
    # Scaled, since the squares could overflow or vanish.
    largest = abs(columns).max(axis=0)
    scaled = columns / (largest + (largest == 0))
    norms: list[float] = (largest * (scaled * scaled).sum(axis=0) ** 0.5).tolist()
    return norms


def _join_column(real: ColumnReport, imag: ColumnReport, real_norm: float, imag_norm: float) -> ColumnReport:
    norm = math.hypot(real_norm, imag_norm) or 1
    residual = math.hypot(
        real.relative_residual * (real_norm / norm), imag.relative_residual * (imag_norm / norm)
    )
    worse = max(real, imag, key=lambda part: (not part.converged, part.relative_residual))
    return replace(worse, relative_residual=residual, iterations=real.iterations + imag.iterations)

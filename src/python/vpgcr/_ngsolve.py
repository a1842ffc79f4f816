"""The NGSolve adapter."""

import warnings
from collections.abc import Mapping
from typing import Any

import ngsolve as ng
import numpy as np
import scipy.sparse as sp

from ._arrays import Array
from ._inverse import Inverse
from ._report import Report


class FormInverse(ng.BaseMatrix):  # type: ignore[misc]
    def __init__(self, form: Any, freedofs: Any, options: Mapping[str, Any]) -> None:
        super().__init__()
        if not isinstance(form, ng.BilinearForm):
            raise TypeError(f"a must be a BilinearForm, not {type(form).__name__}: pass a, and not a.mat")
        self._form, self._space, self._freedofs, self._options = form, form.space, freedofs, options
        self.Update()

    def Update(self) -> None:
        """Takes the matrix that the form has now."""
        form, space = self._form, self._space
        self._matrix = form.mat
        free = _flags(space.FreeDofs() if self._freedofs is None else self._freedofs, space)
        coupling, self._interior = free, None
        if form.condense:
            coupling = free & ~(_flags(space.FreeDofs(), space) & ~_flags(space.FreeDofs(True), space))
            if (free != coupling).any():
                self._interior = (form.harmonic_extension_trans, form.harmonic_extension, form.inner_solve)
        rows = self._rows = np.flatnonzero(coupling)
        A, options = _to_scipy(self._matrix)[rows][:, rows], dict(self._options)
        if "Symmetric" in type(self._matrix).__name__:
            A, options["storage"] = sp.tril(A, format="csr"), "lower"
        # This hands the old set-up on to the new inverse.
        self.__dict__.pop("_inverse", None)
        with warnings.catch_warnings():
            # They are those of gradients where nothing conducts. A source in one still fails the solve.
            warnings.filterwarnings("ignore", ".* empty rows", RuntimeWarning)
            self._inverse = Inverse(
                A, options, owner=space, describe=lambda: _describe(space, rows), unknowns=rows.tobytes()
            )

    @property
    def report(self) -> Report:
        return self._inverse.report

    def Mult(self, b: Any, x: Any) -> None:
        source = b.CreateVector()
        source.data = b
        if self._interior:
            condense, extend, solve_interior = self._interior
            inside = (solve_interior * b).Evaluate()
            source.data += condense * b
        solution = self._inverse.solve(_values(source)[self._rows])
        _values(x)[:] = 0
        _values(x)[self._rows] = solution
        if self._interior:
            inside.data += extend * x
            x.data += inside

    def MultAdd(self, factor: complex, b: Any, y: Any) -> None:
        x = y.CreateVector()
        self.Mult(b, x)
        y.data += factor * x

    def IsComplex(self) -> bool:
        return bool(self._space.is_complex)

    def Shape(self) -> tuple[int, int]:
        return self._matrix.height, self._matrix.width

    def CreateVector(self, _: bool) -> Any:
        return self._matrix.CreateColVector()


def _values(vector: Any) -> Array:
    return vector.FV().NumPy()


def _flags(bits: Any, space: Any) -> Array:
    """One for each row: a space with `dim` has several for each of its unknowns."""
    if len(bits) != space.ndof:
        raise ValueError(f"freedofs has {len(bits)} bits, but the space has {space.ndof} unknowns")
    return np.fromiter(bits, bool, len(bits)).repeat(space.dim)


def _to_scipy(matrix: Any) -> Any:
    """A view, which does not keep `matrix` alive."""
    values, columns, offsets = (np.asarray(part) for part in matrix.CSR())
    height, width = matrix.entrysizes
    shape = (matrix.height * height, matrix.width * width)
    if height * width == 1:
        return sp.csr_array((values, columns, offsets.astype(np.int64)), shape=shape)
    return sp.bsr_array(
        (values.reshape(-1, height, width), columns, offsets.astype(np.int64)), shape=shape
    ).tocsr()


def _describe(space: Any, rows: Array) -> dict[str, Any]:
    """NGSolve's bases are hierarchical, and list the lowest-order unknowns first."""
    mesh = space.mesh
    if space.dim > 1:
        return {}
    if type(space) is ng.H1:
        if space.ndof == mesh.nv or space.flags.ToDict().get("nodalp2"):
            return {}
        vertices = rows[rows < mesh.nv]
        if len(vertices) in (0, len(rows)):
            return {}
        return {"prolongation": sp.eye_array(len(rows), len(vertices), format="csr")}

    parts = space.components if type(space) is ng.comp.ProductSpace else [space]
    # Periodic and Compress renumber their unknowns. The solver then finds the gradient in A.
    fields = [k for k, part in enumerate(parts) if type(part) is ng.HCurl]
    if len(fields) != 1 or parts[fields[0]].flags.ToDict().get("discontinuous"):
        return {}
    first = sum(part.ndof for part in parts[: fields[0]])
    whole_gradient, _ = ng.HCurl(mesh, order=0).CreateGradient()
    gradient = _to_scipy(whole_gradient)[:, : mesh.nv]
    gradient = sp.eye_array(space.ndof, gradient.shape[0], k=-first, format="csr")[rows] @ gradient
    return {"gradient": gradient, "coordinates": np.array(mesh.ngmesh.Coordinates())}

"""Edge and nodal elements of any order on a box of bricks with metal walls, as Kronecker products."""

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.polynomial import legendre


def kron(factors):
    return reduce(lambda left, right: sp.kron(left, right, format="csr"), factors)


def lagrange(nodes, points):
    """The values of the Lagrange polynomials of `nodes`, one in each column."""
    degree = len(nodes) - 1
    return legendre.legvander(points, degree) @ np.linalg.inv(legendre.legvander(nodes, degree))


class Line:
    """Continuous polynomials by their values at Gauss-Lobatto points, their derivatives at Gauss points."""

    def __init__(self, planes, order):
        self.planes, self.order, self.widths = planes, order, np.diff(planes)
        cells = len(self.widths)
        inner = legendre.legroots(legendre.legder(np.eye(order + 1)[order])).real
        self.lobatto = np.concatenate([[-1], inner, [1]])
        self.gauss = legendre.leggauss(order)[0]
        nodes = (order * np.arange(cells)[:, None] + np.arange(order + 1)).ravel()
        self.to_cells = sp.csr_array((np.ones(len(nodes)), (np.arange(len(nodes)), nodes)))

        slopes = legendre.legder(np.linalg.inv(legendre.legvander(self.lobatto, order)))
        self.derivative = (
            sp.kron(sp.eye_array(cells), 2 * legendre.legval(self.gauss, slopes).T) @ self.to_cells
        )
        self.constants = sp.kron(sp.eye_array(cells), np.ones((order, 1)))
        self.positions = np.append(
            planes[:-1, None] + self.widths[:, None] * (self.lobatto[:-1] + 1) / 2, planes[-1]
        )
        self.hats = sp.csr_array(
            np.column_stack([np.interp(self.positions, planes, e) for e in np.eye(cells + 1)])
        )
        self.off_walls = sp.eye_array(len(self.positions), format="csr")[1:-1]

    def mass(self, continuous, material=1):
        points, weights = legendre.leggauss(self.order + 1)
        values = lagrange(self.lobatto if continuous else self.gauss, points)
        sizes = self.widths if continuous else 1 / self.widths
        cells = sp.kron(sp.diags_array(material * sizes), values.T * weights / 2 @ values)
        return self.to_cells.T @ cells @ self.to_cells if continuous else cells


@dataclass
class Bricks:
    A: Any
    b: Any
    prolongation: Any
    gradient: Any = None
    coordinates: Any = None


def _random_solution(A):
    return A @ np.random.default_rng(3).standard_normal(A.shape[0])


def edge_bricks(planes, order, beta):
    """curl curl u + beta u in a nodal basis like MFEM's. `beta` has a value for each layer of cells in z."""
    lines = [Line(each, order) for each in planes]

    def along(axis, own, others):
        return kron([own(line) if k == axis else others(line) for k, line in enumerate(lines)])

    def by_axis(own, others):
        return sp.block_diag([along(axis, own, others) for axis in range(3)], format="csr")

    def derivative(axis, discontinuous_axes):
        sizes = [line.derivative.shape[k not in discontinuous_axes] for k, line in enumerate(lines)]
        return kron([lines[k].derivative if k == axis else sp.eye_array(sizes[k]) for k in range(3)])

    curl = [[None] * 3 for _ in range(3)]
    for i, j, k in (0, 1, 2), (1, 2, 0), (2, 0, 1):
        curl[i][k], curl[i][j] = derivative(j, [k]), -derivative(k, [j])
    curl = sp.block_array(curl, format="csr")

    def mass(continuous):
        return lambda line: line.mass(continuous, beta if line is lines[2] else 1)

    A = curl.T @ by_axis(lambda line: line.mass(True), lambda line: line.mass(False)) @ curl
    A = A + by_axis(mass(False), mass(True))
    free = by_axis(lambda line: sp.eye_array(line.derivative.shape[0]), lambda line: line.off_walls)
    A = sp.csr_array(free @ A @ free.T)
    A = (A + A.T) / 2
    return Bricks(
        A=A,
        b=_random_solution(A),
        prolongation=free @ by_axis(lambda line: line.constants, lambda line: line.hats[:, 1:-1]),
        gradient=free @ sp.vstack([derivative(axis, []) for axis in range(3)]),
        coordinates=np.stack(
            np.meshgrid(*(line.positions for line in lines), indexing="ij"), axis=-1
        ).reshape(-1, 3),
    )


def nodal_bricks(planes, order):
    """The Laplacian. The prolongation keeps the columns of the vertices in the walls."""
    lines = [Line(each, order) for each in planes]

    def factor(line, is_derived):
        return line.derivative.T @ line.mass(False) @ line.derivative if is_derived else line.mass(True)

    free = kron([line.off_walls for line in lines])
    A = (
        free
        @ sum(kron([factor(line, k == axis) for k, line in enumerate(lines)]) for axis in range(3))
        @ free.T
    )
    A = sp.csr_array((A + A.T) / 2)
    return Bricks(A=A, b=_random_solution(A), prolongation=free @ kron([line.hats for line in lines]))

"""Random systems on which a small residual can hide a wrong x, and a reference solver for them."""

import itertools
from dataclasses import dataclass, field

import numpy as np
import scipy.sparse as sp
import scipy.sparse.linalg as spla

# In these, a change of units hides a body that floats behind an insulating shell.
HIDDEN_BODIES = [1007, 1425, 3611, 5713, 5959, 6849]


@dataclass
class HardSystem:
    A: sp.csr_array
    b: np.ndarray
    parts: dict  # a mask for each group of unknowns that must be right by itself
    story: list = field(default_factory=list)


def refined_direct_solve(A, b):
    """SuperLU on the equilibrated matrix, with residuals in extended precision."""
    scalar = np.result_type(A.dtype, b.dtype)
    extended = np.result_type(scalar, np.longdouble)
    root = 1 / np.sqrt(abs(A.diagonal()))
    scaled = sp.diags_array(root) @ A @ sp.diags_array(root)
    factors = spla.splu(scaled.tocsc().astype(scalar), diag_pivot_thresh=0, permc_spec="MMD_AT_PLUS_A")
    x = np.zeros(len(b), extended)
    for _ in range(8):
        x += root * factors.solve((root * (b - A.astype(extended) @ x)).astype(scalar))
    return x.astype(scalar)


class Simplices:
    """Linear elements on the unit square or cube, with the inner nodes moved at random."""

    def __init__(self, cells_across, dimension, random):
        shape = (cells_across + 1,) * dimension
        self.grid = np.indices(shape).reshape(dimension, -1).T / cells_across
        inner = (self.grid > 0) & (self.grid < 1)
        points = self.grid + inner * random.uniform(-0.15, 0.15, self.grid.shape) / cells_across
        corners = np.arange(len(points)).reshape(shape)[(slice(-1),) * dimension].ravel()
        strides = (cells_across + 1) ** np.arange(dimension)
        paths = [np.cumsum([0, *order]) for order in itertools.permutations(strides)]
        self.cells = np.concatenate([corners[:, None] + path for path in paths])
        self.centres = self.grid[self.cells].mean(axis=1)
        frames = points[self.cells[:, 1:]] - points[self.cells[:, :1]]
        slopes = np.linalg.inv(frames).transpose(0, 2, 1)
        slopes = np.concatenate([-slopes.sum(axis=1, keepdims=True), slopes], axis=1)
        self.stiffness = abs(np.linalg.det(frames))[:, None, None] * slopes @ slopes.transpose(0, 2, 1)

    def laplacian(self, coefficients):
        rows, columns = np.broadcast_arrays(self.cells[:, :, None], self.cells[:, None, :])
        values = coefficients[:, None, None] * self.stiffness
        return sp.csr_array((values.ravel(), (rows.ravel(), columns.ravel())))

    def nodes_of(self, cells):
        return np.isin(np.arange(len(self.grid)), self.cells[cells])


def _materials(mesh, cells_across, random, is_complex, story):
    """A coefficient for each cell, and the nodes of each body."""
    coefficients = np.ones(len(mesh.cells), complex if is_complex else float)
    kind = random.choice(["plain", "block", "two blocks", "shell", "layers"])
    contrast = 10 ** random.uniform(0, 12)
    conductivity = contrast * (np.exp(1j * random.uniform(0, np.pi / 2)) if is_complex else 1)
    story.append(f"{kind}, contrast {contrast:.0e}")
    centre = np.round(random.uniform(0.42, 0.58, mesh.grid.shape[1]) * cells_across) / cells_across
    distance = abs(mesh.centres - centre).max(axis=1)
    body = distance < 0.2
    if kind == "shell":
        coefficients[body & (distance > 0.2 - 1.001 / cells_across)] /= contrast
    elif kind == "layers":
        coefficients *= conductivity ** np.clip((0.3 - distance) / 0.25, 0, 1)
    elif kind != "plain":
        coefficients[body] *= conductivity
    if kind == "two blocks":
        coefficients[body & (mesh.centres[:, 1] > centre[1])] /= contrast ** random.uniform()
    if random.random() < 0.6:
        story.append("electrodes")
        coefficients[abs(mesh.centres[:, 0] - 0.5) > 0.42] *= conductivity
    return coefficients, mesh.nodes_of(distance < 0.2 - 1.001 / cells_across)


def _with_boundary_values(A, mesh, random, story):
    """Returns A, b and the nodes that are left, for a voltage between two sides."""
    along = mesh.grid[:, 0]
    fixed = (along == 0) | (along == 1)
    values = np.where(fixed, random.choice([0, 1]) + along, 0)
    kind = random.choice(["eliminated", "identity rows", "penalty", "coupled penalty"])
    story.append(kind)
    if kind == "eliminated":
        return A[~fixed][:, ~fixed], -(A @ values)[~fixed], ~fixed
    on_boundary = sp.diags_array(1.0 * fixed)
    if kind == "identity rows":
        return sp.diags_array(1.0 * ~fixed) @ A + on_boundary, values, np.ones_like(fixed)
    penalty = on_boundary if kind == "penalty" else on_boundary @ abs(A) @ on_boundary
    penalty = 10 ** random.uniform(4, 12) * abs(A.diagonal()).max() * penalty
    penalty += sp.diags_array(penalty.diagonal())
    return A + penalty, penalty @ values, np.ones_like(fixed)


def _tie_sides(system, grid, random):
    """Two sides that are tied together by a penalty, with a jump between them."""
    inner = abs(grid[:, 0] - 0.5) < 0.3
    identity = sp.eye_array(len(grid), format="csr")
    ties = identity[inner & (grid[:, 1] == 0)] - identity[inner & (grid[:, 1] == 1)]
    penalty = 10 ** random.uniform(3, 11)
    system.story.append(f"ties of {penalty:.0e}")
    system.A = system.A + penalty * ties.T @ ties
    system.b = system.b + penalty * ties.T @ np.full(ties.shape[0], 0.1)


def _add_circuit(system, random):
    size, source = 10 ** random.uniform(-6, 6, 2)
    system.story.append(f"a circuit of {size:.0e} at {source:.0e}")
    system.A = sp.block_diag([system.A, size * np.array([[2, -1], [-1, 2]])])
    system.b = np.append(system.b, [size * source, 0])
    system.parts = {name: np.append(part, [False, False]) for name, part in system.parts.items()}
    system.parts["circuit"] = np.arange(len(system.b)) >= len(system.b) - 2


def _change_units(system, grid, random):
    kind = random.choice(["blocks", "block rows", "single rows", "rows and columns"])
    block = np.searchsorted(np.sort(random.uniform(0.1, 0.9, 2)), grid[:, -1])
    rows = (10 ** random.uniform(-6, 6, 3))[block]
    columns = {"blocks": rows, "rows and columns": (10 ** random.uniform(-6, 6, 3))[block]}.get(
        kind, block**0
    )
    if kind == "single rows":
        rows = 10 ** random.uniform(-6, 6, len(block))
    system.story.append(f"units of {kind}")
    system.A = sp.diags_array(rows) @ system.A @ sp.diags_array(1.0 * columns)
    system.b = rows * system.b
    system.parts = {
        f"{name}, block {k}": part & (block == k) for name, part in system.parts.items() for k in range(3)
    }


def random_system(seed):
    random = np.random.default_rng(seed)
    dimension = random.choice([2, 3])
    cells_across = random.integers(20, 48) if dimension == 2 else random.integers(10, 14)
    mesh, story = Simplices(cells_across, dimension, random), [f"seed {seed}", f"{dimension}D"]
    coefficients, body = _materials(mesh, cells_across, random, random.random() < 0.3, story)
    A, b, kept = _with_boundary_values(mesh.laplacian(coefficients), mesh, random, story)
    system = HardSystem(A, b, {"body": body[kept], "outside": ~body[kept]}, story)
    if random.random() < 0.25:
        _tie_sides(system, mesh.grid[kept], random)
    if random.random() < 0.5:
        _change_units(system, mesh.grid[kept], random)
    if random.random() < 0.25:
        _add_circuit(system, random)
    order = random.permutation(len(system.b))
    parts = {name: part[order] for name, part in system.parts.items() if part.any()}
    return HardSystem(sp.csr_array(system.A)[order][:, order], system.b[order], parts, story)


def worst_error(system, x, exact):
    """The relative error of the worst part, and its name."""
    errors = {
        name: np.linalg.norm((x - exact)[part]) / np.linalg.norm(exact[part])
        for name, part in system.parts.items()
    }
    name = max(errors, key=errors.get)
    return errors[name], name

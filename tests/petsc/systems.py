"""Systems in PETSc's binary format, for driver.cpp."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse

MATRIX_MARK, VECTOR_MARK = 1211216, 1211214


@dataclass
class Format:
    kind: str

    @property
    def index(self):
        return ">i8" if "64" in self.kind else ">i4"

    @property
    def scalar(self):
        return ">c16" if "complex" in self.kind else ">f8"

    def write(self, path, values):
        if scipy.sparse.issparse(values):
            a = scipy.sparse.csr_matrix(values).sorted_indices()
            head, values = np.r_[MATRIX_MARK, a.shape, a.nnz, np.diff(a.indptr), a.indices], a.data
        else:
            head = np.array([VECTOR_MARK, values.size])
        path.write_bytes(head.astype(self.index).tobytes() + values.astype(self.scalar).tobytes())

    def read_vector(self, path):
        return np.fromfile(path, self.scalar, offset=2 * np.dtype(self.index).itemsize)


def read_generated(folder):
    """What `vpgcr generate --npz` wrote, by the files' names."""
    return {
        path.stem: scipy.sparse.load_npz(path).tocsr() if path.suffix == ".npz" else np.load(path)
        for path in folder.iterdir()
    }


def plane_system(cells):
    """Curl-curl plus a lumped mass, on a square of square cells."""
    step = scipy.sparse.diags([-1.0, 1.0], [0, 1], (cells, cells + 1))
    lines, gaps = scipy.sparse.eye(cells + 1), scipy.sparse.eye(cells)
    kron = scipy.sparse.kron
    gradient = scipy.sparse.vstack([kron(step, lines), kron(lines, step)], "csr")
    curl = scipy.sparse.hstack([-kron(gaps, step), kron(step, gaps)])
    edges = gradient.shape[0]
    return {
        "A": cells**2 * curl.T @ curl + scipy.sparse.eye(edges),
        "b": np.random.default_rng(1).random(edges),
        "G": gradient,
        "xyz": np.indices((cells + 1, cells + 1)).reshape(2, -1).T / cells,
    }


def with_interpolations(system):
    """Adds the other forms in which hypre takes the coordinates."""
    if "G" not in system:
        return system
    gradient, nodes = system["G"], system["G"].shape[1]
    fields = (gradient @ system["xyz"]).T
    by_axis = [scipy.sparse.diags(0.5 * field) @ abs(gradient) for field in fields]
    node_by_node = np.arange(len(fields) * nodes).reshape(-1, nodes).T.ravel()
    return (
        system
        | {f"constant{axis}": field for axis, field in enumerate(fields)}
        | {f"Pi{axis}": piece for axis, piece in enumerate(by_axis)}
        | {"Pi": scipy.sparse.hstack(by_axis, "csr")[:, node_by_node]}
    )

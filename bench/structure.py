"""Times what vpgcr finds in A by itself against the plain system, and prints a line of JSON for each.

structure.py coil eddy:64           driven by a voltage source, against the given current
structure.py alone definite:64 ...  from A alone, against the call with the mesh; both are shuffled
"""

import argparse
import json
from statistics import median
from typing import Any

import numpy as np
import scipy.sparse as sp

import vpgcr

# The keywords of `vpgcr.solve`.
Call = dict[str, Any]


def with_a_circuit(given: Call) -> Call:
    """It adds the coil's current, the voltage of its terminal, and the source's current."""
    winding = sp.csr_array(np.outer(given["b"], [1, 0, 0]))
    circuit = np.array([[0.5, -1, 0], [1, 0, -1], [0, 1, 0]])
    no_edges = sp.csr_array((3, given["gradient"].shape[1]))
    return given | {
        "A": sp.block_array([[given["A"], -winding], [50j * winding.T, circuit]], format="csr"),
        "b": np.r_[np.zeros_like(given["b"]), 0, 0, 230],
        "gradient": sp.vstack([given["gradient"], no_edges], format="csr"),
    }


def shuffled(given: Call, seed: int) -> Call:
    """Half of the unknowns are negated too."""
    rows, random = len(given["b"]), np.random.default_rng(seed)
    signs, places = random.choice([-1.0, 1.0], rows), random.permutation(rows).astype(np.int32)
    order = sp.csr_array((signs, places, np.arange(rows + 1, dtype=np.int32)))
    A = sp.csr_array(order @ given["A"] @ order.T).sorted_indices()
    return given | {"A": A, "b": order @ given["b"], "gradient": order @ given["gradient"]}


def timed(call: Call, repeat: int) -> dict[str, Any]:
    """The medians, without a first run if there are others."""
    reports = [vpgcr.solve(**call, direct="never")[1] for _ in range(repeat + 1)][-max(repeat, 1) :]
    if not reports[0].converged:
        raise SystemExit(f"a solve ended as {reports[0].status}")
    return {
        "device": reports[0].device_name,
        "recovered": reports[0].recovered,
        "iterations": reports[0].iterations,
        "setup_seconds": median(report.setup_seconds for report in reports),
        "solve_seconds": median(report.solve_seconds for report in reports),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["coil", "alone"])
    parser.add_argument("problems", nargs="+", metavar="NAME:N", help="edge systems of the gallery")
    parser.add_argument("--repeat", type=int, default=3, help="timed runs, after one that warms up")
    parser.add_argument("--seed", type=int, default=0, help="of the shuffle")
    arguments = parser.parse_args()
    for problem in arguments.problems:
        system = vpgcr.gallery_system(problem)
        if system.gradient is None:
            parser.error(f"{problem} has no edge elements")
        plain = {
            "A": system.matrix,
            "b": system.rhs,
            "gradient": system.gradient,
            "coordinates": system.coordinates,
        }
        if arguments.kind == "coil":
            other = with_a_circuit(plain)
        else:
            plain = shuffled(plain, arguments.seed)
            other = {"A": plain["A"], "b": plain["b"]}
        runs = {"plain": timed(plain, arguments.repeat), arguments.kind: timed(other, arguments.repeat)}
        first, second = (run["setup_seconds"] + run["solve_seconds"] for run in runs.values())
        print(json.dumps({"problem": problem, **runs, "ratio": second / first}), flush=True)


if __name__ == "__main__":
    main()

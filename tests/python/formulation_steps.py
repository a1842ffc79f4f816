"""Prints the steps of docs/formulations.md: python -m tests.python.formulation_steps"""

import vpgcr

from . import formulations as make
from .floquet import floquet_cell
from .formulations import Box, Case


def current_driven_coil(box):
    A, winding = make.eddy_currents(box)
    return Case(A, winding, len(winding), box.parts())


def main():
    edges, unit_edges, nodes = Box(20, size=0.1), Box(20), Box(36)
    cases = {
        "current-driven coil": lambda: current_driven_coil(edges),
        "voltage-driven coil": lambda: make.voltage_driven_coil(edges),
        "144 solid bars": lambda: make.solid_bars(12, width=16),
        "zero mean": lambda: make.zero_mean(nodes),
        "Coulomb gauge, static": lambda: make.coulomb_gauge(edges),
        "Coulomb gauge, in the air": lambda: make.gauged_air(edges, with_potential=False),
        "Coulomb gauge, A-V": lambda: make.gauged_air(edges, with_potential=True),
        "multipliers on nodes": lambda: make.multipliers_on_plates(nodes),
        "multipliers on edges": lambda: make.multipliers_on_edges(unit_edges),
        "antiperiodic multipliers": lambda: make.tied_sides(nodes, -1),
        "sliding interface": lambda: make.sliding_interface(120),
        "replaced rows, nodes": lambda: make.fixed_rows_on_nodes(nodes),
        "replaced rows, edges": lambda: make.fixed_rows_on_edges(unit_edges),
        "stretched differences": lambda: make.stretched_differences(220, -1j),
        "A-V in volts": lambda: make.potential_in_volts(edges),
        "Floquet cell": lambda: floquet_cell(20, [0.9, -2.0])[0],
        "tree gauge": lambda: make.tree_gauge(unit_edges),
    }
    for name, build in cases.items():
        case = build()
        _, report = vpgcr.solve(case.A, case.b, direct="never", **case.parts)
        print(f"{name:28}{report.rows:8} rows{report.iterations:5} steps  {report.status}", *report.recovered)


if __name__ == "__main__":
    main()

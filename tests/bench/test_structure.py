"""The script that times a circuit, and the solve from A alone."""

import json
import subprocess
import sys

import pytest


def structure(measurements, *words):
    command = [sys.executable, measurements.parent / "structure.py", *words]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(("kind", "found"), [("coil", ["border"]), ("alone", ["gradient", "interpolation"])])
def test_only_the_second_call_has_structure_to_find(measurements, kind, found):
    row = json.loads(structure(measurements, kind, "eddy:16", "--repeat", "1").stdout)
    assert (row["plain"]["recovered"], row[kind]["recovered"]) == ([], found)
    plain, other = (row[name]["setup_seconds"] + row[name]["solve_seconds"] for name in ("plain", kind))
    assert row["ratio"] == pytest.approx(other / plain)


def test_a_nodal_system_is_refused(measurements):
    done = structure(measurements, "alone", "electrostatic:8")
    assert done.returncode == 2 and "no edge elements" in done.stderr

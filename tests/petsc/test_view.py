"""What -ksp_view shows of the method."""

import re

import pytest


@pytest.mark.parametrize("ranks", [1, 2])
def test_the_view_has_the_hierarchy_and_the_phases_once(real, edges, ranks):
    result = real.drive(edges + ",solve,view", ranks=ranks)
    result.converged()
    assert [result.out.count(words) for words in ("Hierarchy", "Operator complexity", "Set-up  ")] == [
        1,
        1,
        1,
    ]
    assert len(re.findall(r"note: .*\n +(info|warning) \w+", result.out)) == result.out.count("note: ") > 0


def test_messages_name_inputs_as_a_program_gives_them(real, files):
    forbidden = "-pc_vpgcr_direct never -pc_vpgcr_recover never"
    result = real.drive(f"load={files()},options,solve,view", f"-ksp_type gcr -pc_type vpgcr {forbidden}")
    assert "--gradient" in result.out and "composed as vpgcr_gradient" in result.out, result
    assert "--gradient" not in result.err


def test_the_view_shows_what_is_forbidden(real, files):
    forbidden = "-pc_vpgcr_direct never -pc_vpgcr_recover never"
    result = real.drive(f"load={files()},options,solve,view", f"-ksp_type gcr -pc_type vpgcr {forbidden}")
    assert forbidden in result.out and "recovered" not in result.solvers[0], result

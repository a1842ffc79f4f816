"""The hierarchy, the phases of set-up and the messages."""

import copy
import dataclasses
import pickle

import pytest
import scipy.sparse as sp

import vpgcr

from .systems import edges, random, tridiagonal


def test_the_table_shows_the_levels_and_the_phases():
    system = vpgcr.gallery_system("electrostatic:16")
    _, report = vpgcr.solve(system.matrix, system.rhs)
    assert (report.levels[0].depth, report.levels[0].rows) == (0, report.rows)
    assert 0 < report.levels[-1].rows < report.rows
    assert report.setup_phases["aggregation"] > 0
    for name in [level.name for level in report.levels] + list(report.setup_phases):
        assert name in report.setup_table
    assert pickle.loads(pickle.dumps(report)) == copy.deepcopy(report) == report
    assert hash(report) == hash(dataclasses.replace(report))


def test_a_matrix_that_two_parts_share_counts_once_in_the_complexity():
    A = vpgcr.gallery_system("electrostatic:16").matrix
    alone, under_cg = (
        vpgcr.Solver(A, preconditioner="amg", inner_solver=name).report for name in ("none", "cg")
    )
    complexity = sum(level.entries for level in alone.levels) / alone.entries
    assert len(under_cg.levels) == len(alone.levels) + 1
    assert all(f"Operator complexity {complexity:.2f}" in report.setup_table for report in (alone, under_cg))


def test_messages_have_keywords_where_notes_have_flags():
    with pytest.warns(RuntimeWarning):
        report = vpgcr.Solver(sp.triu(tridiagonal(12))).report
    ((note, message),) = [
        pair for pair in zip(report.notes, report.messages, strict=True) if "upper" in pair[0]
    ]
    assert note.startswith("Warning: ") and "--storage upper" in note
    assert message.severity == "warning" and 'storage="upper"' in message.text


def test_a_split_source_keeps_notes_and_messages_one_for_one():
    system = vpgcr.gallery_system("magnet:8")
    b = system.rhs + 1e-17j * abs(system.rhs).max() * random(system.rhs.size)
    _, report = vpgcr.Solver(system.matrix, **edges(system)).solve(b)
    assert [message.code for message in report.messages[-2:]] == ["split_complex_rhs", "negligible_part"]
    assert report.notes == tuple(message.text for message in report.messages)


def test_nothing_is_recovered_where_that_is_forbidden():
    solver = vpgcr.Solver(vpgcr.gallery_system("definite:8").matrix, direct="never", recover="never")
    assert (solver.options["direct"], solver.options["recover"]) == ("never", "never")
    assert solver.report.recovered == ()

"""What `solve` takes and what it gives back."""

import gzip
import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from .program import parse_json
from .systems import System, random_vector, read, tridiagonal

SMALL = System(tridiagonal(30), random_vector(30))

JSON_KEYS = {
    "status": str,
    "reason": type(None),
    "relative_residual": float,
    "iterations": int,
    "inner_iterations": int,
    "history": list,
    "rows": int,
    "entries": int,
    "device": str,
    "inner_precision": str,
    "inner_solver": str,
    "preconditioner": str,
    "upload_seconds": float,
    "setup_seconds": float,
    "solve_seconds": float,
    "peak_bytes": int,
    "notes": list,
    "messages": list,
    "levels": list,
    "setup_phases": dict,
    "recovered": list,
}


def test_json_is_one_object_with_the_promised_keys(vpgcr):
    result = vpgcr.run("solve", *SMALL.arguments(vpgcr.folder), "--json")
    assert (result.returncode, result.stderr) == (0, "")
    report = parse_json(result.stdout)
    assert {key: type(report[key]) for key in JSON_KEYS} == JSON_KEYS
    assert (report["status"], report["rows"], report["entries"]) == ("converged", 30, 88)
    assert report["device"].startswith(vpgcr.device)
    assert len(report["history"]) == report["iterations"]
    assert "auto" not in (report["inner_precision"], report["inner_solver"], report["preconditioner"])
    assert "reproducible" not in report


@pytest.mark.parametrize("repeat", [1, 3])
def test_verbose_prints_the_levels_and_phases_of_the_json(vpgcr, repeat):
    command = ("solve", "--problem", "electrostatic:16", "--repeat", repeat)
    report = parse_json(vpgcr.run(*command, "--json", "--verbose").stdout)
    assert sum(report["setup_phases"].values()) == pytest.approx(report["setup_seconds"], rel=1e-6)
    assert 0 < report["levels"][-1]["rows"] < report["levels"][0]["rows"] == report["rows"]
    text = vpgcr.run(*command, "--verbose").stdout
    for level in report["levels"]:
        assert list(level) == ["name", "rows", "entries", "precision", "bytes", "depth"]
        assert f"\n{'  ' * (1 + level['depth'])}{level['name']} " in text
    assert "Operator complexity" in text and all(name in text for name in report["setup_phases"])
    assert "Hierarchy" not in vpgcr.run(*command).stdout


def test_each_note_is_a_message_and_a_file_name_stays_as_it_is(vpgcr):
    name = "a`b_c=d`.mtx"
    (vpgcr.folder / name).write_text("%%MatrixMarket matrix coordinate pattern general\n2 2 2\n1 1\n2 2\n")
    report = parse_json(vpgcr.run("solve", name, "--json").stdout)
    assert [message["code"] for message in report["messages"][:2]] == ["input_file", "default_rhs"]
    assert report["notes"][0].startswith(f"{name}: ")
    marks = {"info": "", "warning": "Warning: "}
    assert report["notes"] == [marks[message["severity"]] + message["text"] for message in report["messages"]]


def test_generate_prints_json(vpgcr):
    report = parse_json(vpgcr.run("generate", "electrostatic:8", "out", "--json").stdout)
    assert report["rows"] == read(vpgcr.folder / report["files"][0]).shape[0] == 343


def test_summary_says_what_happened(vpgcr):
    result = vpgcr.run("solve", *SMALL.arguments(vpgcr.folder), "--inner", "fp16", "-o", "answer.mtx")
    assert result.returncode == 0
    for words in ("converged", "Residual", "30 rows", "fp16", "set-up", "answer.mtx"):
        assert words in result.stdout


def test_not_converging_gives_status_1_and_the_best_x(vpgcr, gallery):
    outcome = vpgcr.solve(gallery("electrostatic:8"), "--inner-solver", "jor", "--max-iterations", 2)
    assert (outcome.report["status"], outcome.report["iterations"]) == ("iteration_limit", 2)
    assert outcome.residual < 0.5
    result = vpgcr.run("solve", "--problem", "magnet:8", "--max-iterations", 2)
    assert result.returncode == 1
    assert "NOT CONVERGED" in result.stdout


def test_repeats_give_the_same_bits(vpgcr, gallery):
    system = gallery("magnet:8")
    once = vpgcr.solve(system, *system.edge_options)
    repeated = vpgcr.solve(system, *system.edge_options, "--repeat", 3, "--no-graphs", "--threads", 2)
    assert repeated.report["reproducible"] is True
    assert repeated.report["history"] == once.report["history"]
    assert np.array_equal(repeated.x, once.x)


@pytest.mark.parametrize(("diagonal", "b_type"), [(2.0, complex), (2 + 1j, float)])
def test_real_and_complex_mix(vpgcr, diagonal, b_type):
    outcome = vpgcr.solve(System(tridiagonal(30, diagonal), random_vector(30, b_type)))
    outcome.assert_converged()
    assert outcome.x.dtype == complex


@pytest.mark.parametrize("storage", ["full", "upper", "lower"])
def test_without_b_the_solution_is_ones(vpgcr, storage):
    part = {"full": scipy.sparse.coo_matrix, "upper": scipy.sparse.triu, "lower": scipy.sparse.tril}[storage]
    scipy.io.mmwrite(vpgcr.folder / "A.mtx", part(tridiagonal(30, 3.0)))
    result = vpgcr.run("solve", "A.mtx", "-o", "x.mtx", "--storage", storage)
    assert "ones" in result.stdout
    assert read(vpgcr.folder / "x.mtx") == pytest.approx(1, abs=1e-6)


def test_triangle_marked_full_is_warned_of(vpgcr):
    assert vpgcr.solve(System(scipy.sparse.triu(SMALL.a), SMALL.b)).has_note("--storage")


@pytest.mark.parametrize("output", ["x.mtx", "x.npy"])
def test_columns_of_b_are_separate_systems(vpgcr, output):
    outcome = vpgcr.solve(System(SMALL.a, random_vector((30, 3)) * [1, 1e-9, 1e9]), output=output)
    outcome.assert_converged()
    assert outcome.x.shape == (30, 3)


def test_solution_serves_as_a_guess_and_can_be_replaced(vpgcr, gallery):
    system = gallery("electrostatic:8")
    first = vpgcr.solve(system)
    again = vpgcr.solve(system, "--x0", "x.mtx")
    assert again.report["iterations"] == 0
    assert np.array_equal(again.x, first.x)


def test_preconditioner_matrix_is_used(vpgcr):
    scipy.io.mmwrite(vpgcr.folder / "M.mtx", tridiagonal(30, 2.1))
    outcome = vpgcr.solve(SMALL, "--preconditioner", "lu", "--preconditioner-matrix", "M.mtx")
    outcome.assert_converged()
    assert 1 < outcome.report["iterations"] <= 14


@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_numpy_files_give_the_bits_of_matrix_market(vpgcr, layout):
    a = tridiagonal(30, 3 + 1j) + scipy.sparse.eye(30, k=2) / 3
    b = random_vector(30, complex)
    scipy.sparse.save_npz(vpgcr.folder / "A.npz", a.asformat(layout))
    np.save(vpgcr.folder / "b.npy", b)
    binary = vpgcr.solve(System(a, b, {"A": "A.npz", "b": "b.npy"}), output="x.npy")
    binary.assert_converged()
    assert np.array_equal(binary.x.ravel(), vpgcr.solve(System(a, b)).x.ravel())


def test_gzip_and_odd_file_names(vpgcr):
    SMALL.arguments(vpgcr.folder)
    name = "a matrix {é} 100%s.mtx.gz"
    (vpgcr.folder / name).write_bytes(gzip.compress((vpgcr.folder / "A.mtx").read_bytes()))
    vpgcr.solve(System(SMALL.a, SMALL.b, {"A": name}), output="x {}.mtx.gz").assert_converged()


def test_the_error_estimate_is_given_for_each_column(vpgcr, gallery):
    a, exact = gallery("electrostatic:16").a, random_vector((15**3, 2))
    outcome = vpgcr.solve(System(a, a @ exact))
    estimates = [column["error_estimate"] for column in outcome.report["columns"]]
    assert outcome.report["error_estimate"] == max(estimates) <= 1e-5
    assert (abs(outcome.x - exact).max(axis=0) <= 100 * np.array(estimates) * abs(exact).max()).all()
    assert "\nError " in vpgcr.run("solve", "A.mtx", "-b", "b.mtx").stdout
    unsolved = vpgcr.run("solve", "A.mtx", "--time-limit", 0, "--json")
    assert parse_json(unsolved.stdout)["error_estimate"] is None


@pytest.mark.parametrize("recover", ["auto", "never"])
def test_the_summary_names_what_was_recovered(vpgcr, recover):
    assert vpgcr.run("generate", "definite:8", "edges", "--npz").returncode == 0
    command = ("solve", "edges/A.npz", "-b", "edges/b.npy", "--direct", "never", "--recover", recover)
    names = parse_json(vpgcr.run(*command, "--json").stdout)["recovered"]
    lines = [line for line in vpgcr.run(*command).stdout.splitlines() if line.startswith("Recovered")]
    assert lines == ([f"Recovered {', '.join(names)}, from A alone"] if names else [])
    assert recover == "auto" or names == []


def test_the_prolongation_reaches_the_solver(vpgcr):
    for rows in (29, 30):
        scipy.io.mmwrite(vpgcr.folder / f"P{rows}.mtx", scipy.sparse.eye(rows, 10))
    vpgcr.solve(SMALL, "--prolongation", "P30.mtx").assert_converged()
    refusal = vpgcr.refusal("solve", *SMALL.arguments(vpgcr.folder), "--prolongation", "P29.mtx")
    assert "the prolongation has 29 rows" in refusal


@pytest.mark.parametrize(("limit", "status"), [("none", "converged"), ("0", "cancelled")])
def test_a_cancelled_run_writes_everything_and_waits_for_no_library(vpgcr, limit, status):
    arguments = [*SMALL.arguments(vpgcr.folder), "--time-limit", limit, "-o", "x.mtx", "--json"]
    before = set(vpgcr.folder.iterdir())
    # The loader then names each library whose destructors it runs.
    result = vpgcr.run("solve", *arguments, environment={"LD_DEBUG": "files"})
    assert vpgcr.confirm(SMALL, result.returncode, result.stdout, "x.mtx").report["status"] == status
    assert set(vpgcr.folder.iterdir()) - before == {vpgcr.folder / "x.mtx"}
    assert bool(re.search(r"calling fini: \S*libstdc\+\+", result.stderr)) == (status == "converged")

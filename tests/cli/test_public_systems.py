"""The public systems in the folder that VPGCR_TEST_DATA names."""

import csv

import pytest

CONVERGING = [
    "CurlCurl_0", "bcsstk14", "bfwa398", "dw1024", "mhd1280b", "muelu_curlcurl_singular",
    "muelu_maxwell_complex", "orsirr_1", "pyamg_helmholtz2d", "qc324", "sherman5", "utm300", "west0479",
    "young4c",
]  # fmt: skip


def test_every_system_of_the_manifest_has_a_test(public_folder):
    with open(public_folder / "MANIFEST.tsv") as file:
        rows = csv.DictReader(file, delimiter="\t")
        expected = {row["name"]: row["expected with default options"] for row in rows}
    assert {name for name, outcome in expected.items() if outcome == "converges"} == set(CONVERGING)
    assert set(expected) - set(CONVERGING) == {"hypre_ams", "dwg961a", "mhda416"}


@pytest.mark.parametrize("name", CONVERGING)
def test_converges_with_default_options(vpgcr, public, name):
    vpgcr.solve(public(name)).assert_converged()


@pytest.mark.parametrize("with_gradient", [False, True])
def test_hypre_ams_converges_as_far_as_fp64_allows(vpgcr, public, with_gradient):
    system = public("hypre_ams")
    edges = system.edge_options if with_gradient else []
    vpgcr.solve(system, *edges, "--tol", 1e-6).assert_converged(1e-6)
    outcome = vpgcr.solve(system, *edges)
    assert outcome.report["reason"] in (None, "precision_limit")
    assert outcome.residual < 1e-7


def test_empty_rows_of_dwg961a_are_named(vpgcr, public):
    outcome = vpgcr.solve(public("dwg961a"))
    assert outcome.residual <= 1e-8 or outcome.has_note("256 empty rows")


def test_mhda416_converges_or_says_why_not(vpgcr, public):
    outcome = vpgcr.solve(public("mhda416"))
    assert outcome.residual <= 1e-8 or outcome.report["reason"] in ("precision_limit", "incompatible_source")


@pytest.mark.parametrize("precision", ["fp64", "fp32", "fp16", "bf16"])
@pytest.mark.parametrize(
    "name", ["muelu_maxwell_complex", "muelu_curlcurl_singular", "CurlCurl_0", "mhd1280b"]
)
def test_converges_in_each_precision_given_only_a_and_b(vpgcr, public, name, precision):
    outcome = vpgcr.solve(public(name), "--inner", precision)
    outcome.assert_converged()
    assert outcome.report["inner_precision"] == precision


@pytest.mark.parametrize(
    ("name", "tolerance", "most_steps"),
    [("hypre_ams", 1e-6, 11), ("muelu_maxwell_complex", 1e-8, 7), ("muelu_curlcurl_singular", 1e-8, 7)],
)
def test_ams_converges_in_bf16(vpgcr, public, name, tolerance, most_steps):
    system = public(name)
    words = ("--preconditioner", "ams", "--inner", "bf16", "--tol", tolerance)
    outcome = vpgcr.solve(system, *system.edge_options, *words)
    outcome.assert_converged(tolerance)
    assert (outcome.report["preconditioner"], outcome.report["inner_precision"]) == ("ams", "bf16")
    assert outcome.report["iterations"] <= most_steps

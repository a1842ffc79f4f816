"""Runs the program, and finds the gallery and public systems (VPGCR_TEST_DATA)."""

import os
from functools import cache
from pathlib import Path

import pytest

from .program import Program
from .systems import System


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes seconds on a CPU; runs only if VPGCR_TEST_SLOW is set")


@pytest.fixture(autouse=True)
def skip_slow_unless_asked(request):
    if request.node.get_closest_marker("slow") and not os.environ.get("VPGCR_TEST_SLOW"):
        pytest.skip("slow: set VPGCR_TEST_SLOW to run it")


@pytest.fixture
def vpgcr(program_path, device, tmp_path):
    return Program(program_path, device, tmp_path)


@pytest.fixture(scope="session")
def gallery(program_path, tmp_path_factory):
    """A function from NAME:N to that system."""

    @cache
    def generate(problem):
        folder = tmp_path_factory.mktemp("gallery")
        assert Program(program_path, "cpu", folder).run("generate", problem, ".", "--npz").returncode == 0
        return System.in_folder(folder)

    return generate


@pytest.fixture(scope="session")
def public_folder():
    if not os.environ.get("VPGCR_TEST_DATA"):
        pytest.skip("VPGCR_TEST_DATA is not set")
    return Path(os.environ["VPGCR_TEST_DATA"]).resolve() / "matrices"


@pytest.fixture(scope="session")
def public(public_folder):
    """A function from the name of a public system to that system."""
    return cache(lambda name: System.in_folder(public_folder / name))

"""Finds the plug-ins in the build of VPGCR. Without them tests skip, or fail with VPGCR_REQUIRE_PETSC."""

import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from .programs import Petsc
from .systems import Format, read_generated, with_interpolations


def lacking(what, required=True):
    if required and os.environ.get("VPGCR_REQUIRE_PETSC"):
        pytest.fail(what, pytrace=False)
    pytest.skip(what)


@pytest.fixture(scope="session")
def program():
    path = shutil.which(os.environ.get("VPGCR", "vpgcr"))
    if path is None:
        lacking("vpgcr was not found: set VPGCR to the program in a build folder")
    return Path(path).resolve()


@pytest.fixture(scope="session")
def build(program):
    return program.parent.parent


@pytest.fixture(scope="session")
def petsc(build):
    """A function from a kind, such as petsc-real, to its programs."""

    def of_kind(kind):
        if not (build / kind / "driver").exists():
            lacking(f"the plug-in was not built for {kind}", required="64" not in kind)
        if not shutil.which("mpirun"):
            lacking("mpirun is not installed")
        return Petsc(build / kind)

    return of_kind


@pytest.fixture(scope="session")
def real(petsc):
    return petsc("petsc-real")


@pytest.fixture(scope="session")
def generated(program, tmp_path_factory):
    """A function from NAME:N to the folder of its NumPy files."""

    @cache
    def generate(problem):
        folder = tmp_path_factory.mktemp("generated")
        subprocess.run([program, "generate", problem, folder, "--npz"], check=True, capture_output=True)
        return folder

    return generate


@pytest.fixture(scope="session")
def gallery(generated):
    """A function from NAME:N to its arrays."""
    return cache(lambda problem: with_interpolations(read_generated(generated(problem))))


@pytest.fixture(scope="session")
def files(gallery, tmp_path_factory):
    """A function from NAME:N, with any of its arrays replaced, to a folder that the driver loads."""

    def write(problem="definite:8", kind="petsc-real", **replaced):
        folder = tmp_path_factory.mktemp("system")
        for name, values in (gallery(problem) | replaced).items():
            Format(kind).write(folder / name, values)
        return folder

    return write


@pytest.fixture(scope="session")
def edges(files):
    """Steps that load a small edge problem, read the options, and hand over G and the coordinates."""
    return f"load={files()},options,compose_gradient,coordinates"

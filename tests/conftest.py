"""Finds the program (VPGCR) and the device (VPGCR_TEST_DEVICE)."""

import os
import shutil

import pytest


@pytest.fixture(scope="session")
def program_path():
    name = os.environ.get("VPGCR", "vpgcr")
    path = shutil.which(name)
    if path is None:
        pytest.fail(f"{name} was not found: put vpgcr on PATH, or set VPGCR to its path", pytrace=False)
    return os.path.abspath(path)


@pytest.fixture(scope="session")
def device():
    return os.environ.get("VPGCR_TEST_DEVICE", "cpu")

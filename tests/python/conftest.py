"""The package comes from PYTHONPATH or the environment. It solves on the GPU if there is one."""

import faulthandler
import sys

import pytest

import vpgcr

from .systems import PATIENCE_SECONDS, laplacian


@pytest.fixture
def no_hang():
    """For tests whose failure is a solve without end, which may hold the GIL."""
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture(scope="session")
def device_is_gpu():
    return vpgcr.gpu_count() > 0


@pytest.fixture(scope="session")
def factors():
    """Skips a test that needs MUMPS, or cuDSS on a GPU, if that is missing."""
    try:
        vpgcr.Solver(laplacian(2), preconditioner="direct")
    except ValueError as error:
        pytest.skip(str(error))

"""The package comes from PYTHONPATH or the environment. It solves on the GPU if there is one."""

import faulthandler
import sys

import pytest

from .systems import PATIENCE_SECONDS


@pytest.fixture
def no_hang():
    """For tests whose failure is a solve without end, which may hold the GIL."""
    faulthandler.dump_traceback_later(PATIENCE_SECONDS, exit=True, file=sys.__stderr__)
    yield
    faulthandler.cancel_dump_traceback_later()

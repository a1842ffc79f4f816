"""Builds the cases, or finds prebuilt ones (VPGCR_FEM_CASES)."""

import os
from functools import cache
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def case_folder(tmp_path_factory):
    """A function from the name of a case to the folder that holds it."""
    prebuilt = os.environ.get("VPGCR_FEM_CASES")
    if prebuilt and not any(Path(prebuilt).glob("*/case.json")):
        pytest.fail(f"VPGCR_FEM_CASES names {prebuilt}, which holds no cases", pytrace=False)

    def find(name):
        folder = Path(prebuilt) / name
        if not (folder / "case.json").exists():
            pytest.skip(f"{name} is not among the cases in {prebuilt}")
        return folder

    @cache
    def build(name):
        from .export import write_case  # here, so that prebuilt cases need no FEM package

        folder = tmp_path_factory.mktemp("case")
        write_case(name, folder)
        return folder

    return find if prebuilt else build

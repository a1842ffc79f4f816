"""Installs the package as a user does, and solves with it outside the checkout.

One build serves both ways to install, since pip keeps the wheel that it makes from a commit. It has the
settings and the layout of the build under test, so that ccache, with that build's checkout as its base_dir,
already holds nearly every object.
"""

import json
import os
import re
import shutil
import site
import subprocess
import venv
from pathlib import Path

import pytest

import vpgcr

from .systems import ROOT

SHARED_SETTINGS = (
    r"CMAKE_BUILD_TYPE|CMAKE_CXX_COMPILER|CMAKE_\w+_LAUNCHER|VPGCR_(?:CUDA|RELEASE|WARNINGS_AS_ERRORS)"
)


def run(*command, folder, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout[-5000:] + result.stderr[-5000:]
    return result.stdout


def install(folder, *arguments, **variables):
    """Into a new environment, which borrows NumPy, SciPy and the build tools, and so needs no network."""
    venv.create(folder, symlinks=True)
    packages = next(folder.glob("lib/python*/site-packages"))
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    pip = [folder / "bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation"]
    run(*pip, *arguments, folder=folder, **variables)
    return packages / "vpgcr"


def commit_working_tree(repository):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    run(*git, "init", "--bare", repository, folder=ROOT)
    git += ["--git-dir", repository, "--work-tree", ROOT]
    run(*git, "add", "--all", folder=ROOT)
    run(*git, "commit", "--no-verify", "--message", "The working tree", folder=ROOT)
    return run(*git, "rev-parse", "HEAD", folder=ROOT).strip()


@pytest.fixture(scope="module")
def from_git(tmp_path_factory):
    build = Path(vpgcr.__file__).parents[2]
    if not (build / "CMakeCache.txt").exists():
        pytest.skip("the package under test is an installed one already")
    cache = (build / "CMakeCache.txt").read_text()
    settings = re.findall(rf"^({SHARED_SETTINGS}):\w+=(.*)$", cache, re.M)

    folder = tmp_path_factory.mktemp("git")
    commit = commit_working_tree(folder / "vpgcr.git")
    package = install(
        folder / "environment",
        f"git+file://{folder}/vpgcr.git@{commit}",
        f"--cache-dir={folder}/cache",
        "--config-settings=build-dir=build",
        *(f"--config-settings=cmake.define.{name}={value}" for name, value in settings),
        CMAKE_GENERATOR=re.search(r"^CMAKE_GENERATOR:\w+=(.*)$", cache, re.M)[1],
        CMAKE_BUILD_PARALLEL_LEVEL=os.environ.get("JOBS", len(os.sched_getaffinity(0))),
        TMPDIR=folder,
        CCACHE_BASEDIR=folder,
    )
    return package, next(folder.glob("cache/wheels/**/vpgcr-*.whl"))


def assert_usable(package, folder):
    scripts = package.parents[3] / "bin"
    shutil.copy(ROOT / "examples/solve.py", folder)
    assert run(scripts / "python", "solve.py", folder=folder).startswith("Energy")
    where = run(scripts / "python", "-c", "import vpgcr; print(vpgcr.__file__)", folder=folder)
    assert Path(where.strip()).parent == package
    report = json.loads(run(scripts / "vpgcr", "solve", "--problem", "magnet:8", "--json", folder=folder))
    assert report["status"] == "converged" and report["relative_residual"] <= 1e-8
    devices = run(scripts / "python", "-m", "vpgcr", "devices", "--json", folder=folder)
    assert json.loads(devices)["benchmark"] == "devices"
    assert subprocess.run([scripts / "vpgcr", "solve", "absent.mtx"], capture_output=True).returncode == 2


def test_pip_install_from_a_git_url(from_git, tmp_path):
    assert_usable(from_git[0], tmp_path)


def test_the_wheel(from_git, tmp_path):
    wheel = from_git[1]
    assert wheel.name.startswith(f"vpgcr-{vpgcr.__version__}-")
    package = install(tmp_path / "environment", wheel)
    assert_usable(package, tmp_path)
    assert (package / "py.typed").exists() and (package / "_core.pyi").exists()

    # Another machine has other versions of these, or none.
    libraries = run("ldd", *package.glob("bin/*"), *package.glob("_core*.so"), folder=tmp_path)
    for path in re.findall(r"lib(?:fmt|benchmark|openblas|zip)\S* => (\S+)", libraries):
        assert Path(path).resolve().parent == package / "lib"

    # cuDSS is an extra, which each binary with the core looks for where pip puts it.
    assert not list(package.rglob("*cudss*"))
    (metadata,) = package.parent.glob("vpgcr-*.dist-info/METADATA")
    assert re.search(r"Requires-Dist: nvidia-cudss-cu13.*extra == .cudss.", metadata.read_text())
    for binary in (*package.glob("bin/*"), *package.glob("_core*.so")):
        (folders,) = re.findall(r"path: \[(.*)\]", run("readelf", "-d", binary, folder=tmp_path))
        searched = [Path(folder.replace("$ORIGIN", str(binary.parent))) for folder in folders.split(":")]
        assert (package.parent / "nvidia/cu13/lib").resolve() in [folder.resolve() for folder in searched]

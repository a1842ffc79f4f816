"""Live progress on a pseudo-terminal, signals, and the limit on time."""

import os
import pty
import re
import resource
import select
import signal
import subprocess
import termios
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from .program import PATIENCE_SECONDS, parse_json
from .systems import System, random_vector, tridiagonal

# Makes steady progress for thousands of steps. Each is drawn out, or a GPU would stall within a moment.
CRAWLING = (
    "--inner-solver jor --relaxation-weight 1e-6 --inner-max-iterations 200 --preconditioner jacobi"
    " --restart 1 --tol 0 --max-iterations 2000000000"
)
PROGRESS = re.compile(rb"\r[^\r\n]*step (\d+) [^\r\n]*residual (\d\.\d+e[-+]\d\d)")


@contextmanager
def solving(vpgcr, system, updates):
    """Yields the process, with the (step, residual) of its first `updates` progress lines."""
    screen, terminal = pty.openpty()
    command = vpgcr.command(
        "solve", *system.arguments(vpgcr.folder), "-o", "x.npy", "--json", *CRAWLING.split()
    )
    with subprocess.Popen(command, cwd=vpgcr.folder, stdout=subprocess.PIPE, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while len(PROGRESS.findall(shown)) < updates:
                assert select.select([screen], [], [], PATIENCE_SECONDS)[0], shown
                shown += os.read(screen, 4096)
            yield process, [(int(step), float(residual)) for step, residual in PROGRESS.findall(shown)]
        finally:
            process.kill()
            os.close(screen)


def test_progress_is_shown_while_solving(vpgcr, gallery):
    with solving(vpgcr, gallery("definite:16"), updates=2) as (process, progress):
        assert process.poll() is None
        assert progress[1][0] > progress[0][0]
        assert progress[1][1] <= progress[0][1]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_the_best_x(vpgcr, gallery, sent):
    system = gallery("definite:16")
    with solving(vpgcr, system, updates=1) as (process, progress):
        process.send_signal(sent)
        stdout, _ = process.communicate(timeout=PATIENCE_SECONDS)
    outcome = vpgcr.confirm(system, process.returncode, stdout, "x.npy")
    assert outcome.report["status"] == "cancelled"
    assert outcome.residual <= 1.01 * progress[0][1]
    assert not list(vpgcr.folder.glob(".*"))


def ignore_signals():
    """The program then takes them only once there is a solver to cancel, which /proc shows."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)


def wait_until_it_would_cancel(process):
    status = Path(f"/proc/{process.pid}/status")
    while not int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16) >> (signal.SIGTERM - 1) & 1:
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_before_the_first_step_leaves_an_earlier_x(vpgcr, sent):
    (vpgcr.folder / "x.mtx").write_text("earlier")
    system = System(tridiagonal(30), random_vector(30))
    command = vpgcr.command("solve", *system.arguments(vpgcr.folder), "-o", "x.mtx", "--json")
    screen, terminal = pty.openpty()
    # b comes through a pipe, so that the terminal can be stopped after "reading" and before "setting up".
    b = (vpgcr.folder / "b.mtx").read_bytes()
    command[command.index("b.mtx")] = "/dev/stdin"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": terminal}
    with subprocess.Popen(command, cwd=vpgcr.folder, preexec_fn=ignore_signals, **pipes) as process:
        try:
            assert b"reading" in os.read(screen, 4096)
            termios.tcflow(terminal, termios.TCOOFF)
            process.stdin.write(b)
            process.stdin.close()
            wait_until_it_would_cancel(process)
            process.send_signal(sent)
            termios.tcflow(terminal, termios.TCOON)
            report = parse_json(process.stdout.read())
            assert process.wait() == 1
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert (report["reason"], report["iterations"]) == ("interrupted", 0)
    assert (vpgcr.folder / "x.mtx").read_text() == "earlier"


def test_a_time_limit_writes_the_best_x(vpgcr, gallery):
    outcome = vpgcr.solve(gallery("definite:16"), "--time-limit", 0.5, *CRAWLING.split())
    assert (outcome.report["status"], outcome.report["reason"]) == ("cancelled", "time_limit")
    assert outcome.report["columns"][0]["reason"] == "time_limit"


def test_a_time_limit_before_the_first_step_leaves_an_earlier_x(vpgcr):
    (vpgcr.folder / "x.mtx").write_text("earlier")
    result = vpgcr.run("solve", "--problem", "definite:8", "-o", "x.mtx", "--time-limit", 0)
    assert result.returncode == 1 and "time_limit" in result.stdout and "left as it was" in result.stdout
    assert (vpgcr.folder / "x.mtx").read_text() == "earlier"


def test_a_signal_that_ends_the_program_while_it_writes_leaves_nothing(vpgcr):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    command = vpgcr.command("generate", "magnet:8", ".")
    result = subprocess.run(command, cwd=vpgcr.folder, preexec_fn=limit_file_size, capture_output=True)
    assert result.returncode == -signal.SIGXFSZ
    assert not list(vpgcr.folder.iterdir())

"""What a solve tells its caller."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

Status: TypeAlias = Literal["converged", "iteration_limit", "stagnated", "breakdown", "cancelled"]


@dataclass(frozen=True, kw_only=True)
class ColumnReport:
    """The outcome for one right-hand side."""

    status: Status
    reason: str | None
    relative_residual: float
    iterations: int
    error_estimate: float | None = None

    @property
    def converged(self) -> bool:
        return self.status == "converged"


@dataclass(frozen=True)
class LevelReport:
    """One part of the inner solve. The parts that it calls follow it, with a depth that is one more."""

    name: str
    rows: int
    entries: int
    precision: str
    bytes: int
    depth: int


@dataclass(frozen=True)
class Message:
    """An automatic choice or a warning. The code keeps its meaning in later releases; the text may change."""

    severity: Literal["info", "warning"]
    code: str
    text: str


@dataclass(frozen=True, kw_only=True)
class Report:
    """The outcome of a solve, under the names that `vpgcr solve --json` uses.

    With several right-hand sides, status and residual are the worst column's, and the counts are totals.
    """

    status: Status
    reason: str | None
    """The likely cause of not converging, such as "precision_limit"."""
    relative_residual: float
    """|b - A x| / |b|, recomputed in FP64 from the returned x."""
    iterations: int
    inner_iterations: int
    history: tuple[float, ...] = field(repr=False)
    """The relative residual after each outer step, column after column."""
    rows: int
    entries: int
    device: str
    inner_precision: str
    inner_solver: str
    preconditioner: str
    upload_seconds: float
    setup_seconds: float
    solve_seconds: float
    peak_bytes: int
    notes: tuple[str, ...]
    """Each automatic choice and warning, as a sentence."""
    device_name: str
    threads: int
    history_seconds: tuple[float, ...] = field(repr=False)
    columns: tuple[ColumnReport, ...] = field(repr=False)
    error_estimate: float | None = None
    """The relative error of x in its worst part. None without ground for an estimate."""
    messages: tuple[Message, ...] = field(default=(), repr=False)
    """The `notes`, one for one, with options written as keywords."""
    levels: tuple[LevelReport, ...] = field(default=(), repr=False)
    setup_phases: dict[str, float] = field(default_factory=dict, repr=False, hash=False)
    """Seconds by name."""
    setup_table: str = field(default="", repr=False)
    """The levels and the phases, as `vpgcr solve --verbose` prints them."""
    recovered: tuple[str, ...] = ()
    """What was found from A alone, such as "gradient"."""

    @property
    def converged(self) -> bool:
        return self.status == "converged"


@dataclass(frozen=True, kw_only=True)
class Progress:
    """What a callback learns after each outer step of the right-hand side `column`, counted from 0."""

    column: int
    iterations: int
    inner_iterations: int
    relative_residual: float
    waiting: bool = False
    """A set-up or a long step is under way. The other fields repeat the last call, if there was one."""


def report_from(fields: dict[str, Any]) -> Report:
    fields["columns"] = [ColumnReport(**column) for column in fields["columns"]]
    fields["levels"] = [LevelReport(*level) for level in fields["levels"]]
    fields["messages"] = [Message(*message) for message in fields["messages"]]
    for name in ("history", "history_seconds", "notes", "columns", "levels", "messages", "recovered"):
        fields[name] = tuple(fields[name])
    return Report(**fields)

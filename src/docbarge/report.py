"""How the library reports progress and problems to its caller. The base classes discard everything."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

Unit = Literal["files", "queries", "lines", "documents", "bytes"]


class Progress:
    """Tracks the progress of one long step."""

    def advance(self, amount: int = 1, *, failures: int = 0, work: int | None = None) -> None:
        """Count `amount` more units as done. `work` is their share of the step's `total_work`."""


class Reporter:
    """Subclass this to follow a run. Its methods may be called from any thread."""

    def note(self, message: str) -> None:
        """Reports something that the user should know."""

    def problem(self, message: str) -> None:
        """Reports a file, line or document that failed, or explains a delay."""

    @contextmanager
    def step(
        self, name: str, unit: Unit | None = None, total: int | None = None, total_work: int | None = None
    ) -> Iterator[Progress]:
        """Reports a long step, or a wait if there is no `unit`.

        If the units differ in cost, the remaining time is estimated from `total_work`.
        """
        yield Progress()


SILENT = Reporter()


@dataclass
class JobReport:
    """Where to learn more about a job on a cluster."""

    log: str
    application: str = ""
    tracking_url: str = ""
    counters: dict[str, int] = field(default_factory=dict)

"""How the library tells its caller what is going on. The base classes tell no one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

Unit = Literal["files", "documents", "bytes"]


class Progress:
    """One long step."""

    def advance(self, amount: int = 1, *, failures: int = 0, work: int | None = None) -> None:
        """Count `amount` more units as done. `work` is their share of the step's `total_work`."""


class Reporter:
    """Subclass this to follow a run. Its methods may be called from any thread."""

    def note(self, message: str) -> None:
        """Something that the user should know."""

    def problem(self, message: str) -> None:
        """A file, line or document that did not make it, or a wait that needs explaining."""

    @contextmanager
    def step(
        self, name: str, unit: Unit | None = None, total: int | None = None, total_work: int | None = None
    ) -> Iterator[Progress]:
        """A long step; with no unit, a wait. Time left follows `total_work` where units differ in cost."""
        yield Progress()


SILENT = Reporter()


@dataclass
class JobReport:
    """Where to learn more about a job on a cluster."""

    log: str
    application: str = ""
    tracking_url: str = ""
    counters: dict[str, int] = field(default_factory=dict)

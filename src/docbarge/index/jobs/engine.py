"""What the driver asks of an engine."""

from dataclasses import dataclass
from typing import Protocol

from docbarge.elastic.destination import Destination
from docbarge.elastic.server import Server
from docbarge.index.diff import IndexDiff
from docbarge.index.jobs.local import send_lines
from docbarge.report import JobReport, Progress, Reporter


@dataclass(frozen=True)
class SendRequest:
    server: Server
    destination: Destination
    diff: IndexDiff
    needed: int
    progress: Progress
    reporter: Reporter


class Engine(Protocol):
    def check(self, server: Server, index: str) -> None:
        """Raise if the engine could not run. Nothing has been written yet."""

    def send(self, work: SendRequest) -> JobReport | None:
        """Send the ledger's needed lines. The driver finds out for itself what arrived."""


@dataclass(frozen=True)
class LocalEngine:
    def check(self, server: Server, index: str) -> None:
        """The first bulk tells just as soon."""

    def send(self, work: SendRequest) -> None:
        send_lines(
            work.server,
            work.destination.index,
            work.diff.needed_lines(),
            work.destination.max_writers,
            lambda taken, refused: work.progress.advance(taken + len(refused), failures=len(refused)),
        )

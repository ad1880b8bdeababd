"""The interface between the driver and an engine, and the local engine."""

from dataclasses import dataclass
from typing import Protocol

from docbarge.elastic.destination import Destination
from docbarge.elastic.server import Server
from docbarge.index.diff import IndexDiff
from docbarge.index.engines.local import send_lines
from docbarge.report import JobReport, Progress, Reporter
from docbarge.storage.store import Store


@dataclass(frozen=True)
class SendRequest:
    server: Server
    destination: Destination
    diff: IndexDiff
    needed: int
    progress: Progress
    reporter: Reporter

    @property
    def records(self) -> Store | None:
        return next((file.store for file in self.diff.input.files), None)


class Engine(Protocol):
    """A way to send records to the index: from this process, or as a Hadoop or Spark job."""

    def check(self, server: Server, index: str) -> None:
        """Raises if the engine cannot run. It is called before anything is written."""

    def send(self, work: SendRequest) -> JobReport | None:
        """Sends the lines that `work.diff` says are needed. The driver then checks what arrived."""


@dataclass(frozen=True)
class LocalEngine:
    def check(self, server: Server, index: str) -> None:
        """Does nothing, because the first bulk request reveals any problem just as quickly."""

    def send(self, work: SendRequest, least_size: int = 0) -> None:
        send_lines(
            work.server,
            work.destination.index,
            work.diff.needed_lines(least_size=least_size),
            work.destination.max_writers,
            lambda taken, refused: work.progress.advance(taken + len(refused), failures=len(refused)),
        )

"""What a run asks of a runner that reads files on other machines."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from docbarge.extract.config import ExtractConfig
from docbarge.extract.settings import Limits
from docbarge.extract.task import Task
from docbarge.report import Reporter
from docbarge.storage.store import Store


@dataclass(frozen=True)
class ReadRequest:
    tasks: Iterable[Task]
    work: int  # of all tasks
    config: ExtractConfig
    limits: Limits
    deadline: float  # by the wall clock: no more files are begun after it
    records: Store
    reporter: Reporter


@dataclass
class BatchResult:
    """What one attempt at some of the files has made of them."""

    # Parts in the record folder that nothing names yet: the file, its side file and its size.
    parts: list[tuple[str, str, int]] = field(default_factory=list)
    results: dict[str, int] = field(default_factory=dict)  # the files that were written, by `Result`
    failures: int = 0
    kept: list[tuple[str, str]] = field(default_factory=list)  # files whose old records stand, and why
    vanished: list[str] = field(default_factory=list)
    work: int = 0
    ocr_lacks: str = ""  # on that machine; if so, the files of an OCR pass were left as they are
    left: int = 0  # their number


class Runner(Protocol):
    def check(self, records: Store) -> None:
        """Raise if the runner could not run. Nothing has been written yet."""

    def read(self, assignment: ReadRequest, deliver: Callable[[BatchResult], None]) -> None:
        """Have the files read. No file is in more than one delivery."""

"""The interface of a runner, which reads a run's files on this machine or on others."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.settings.options import Limits
from docbarge.extract.worker.stored import ReadingSource
from docbarge.extract.worker.task import Outcome, Task
from docbarge.report import Reporter
from docbarge.storage.store import Store


@dataclass(frozen=True)
class ReadRequest:
    """The files that a runner is asked to read, and everything that it needs to read them."""

    tasks: Iterable[Task]
    work: int  # the total work of all tasks
    config: ExtractConfig
    limits: Limits
    seconds_left: float  # no files are started after this time, except that the first file always is
    reporter: Reporter
    records: Store | None = None  # the record folder, unless the records go to a stream
    sources: Sequence[ReadingSource] = ()  # of stored readings


@dataclass
class BatchResult:
    """The results for some of the files. Their records are in `outcomes`, or already written to `parts`."""

    outcomes: list[Outcome] = field(default_factory=list)
    # Parts that a job wrote into the record folder and that are not staged yet: file, side file and size.
    parts: list[tuple[str, str, int]] = field(default_factory=list)
    origins: dict[str, int] = field(default_factory=dict)  # how many files got records, by `RecordOrigin`
    kept: list[tuple[str, str]] = field(default_factory=list)  # files whose old records stay, and why
    vanished: list[str] = field(default_factory=list)
    files: int = 0  # the number of files in the batch, whatever their result
    failures: int = 0
    work: int = 0
    lacks: str = ""  # what the pass's enricher lacks on that machine; if set, the files were not read
    problems: list[str] = field(default_factory=list)  # the failures of enrichers

    def count(self, outcome: Outcome) -> bool:
        """Counts one file. Returns whether its records should be written."""
        self.files += 1
        self.work += outcome.task.work
        self.failures += outcome.has_failed
        if not outcome:
            self.vanished.append(outcome.task.file)
            return False
        if outcome.is_worse_than_previous:
            self.kept.append((outcome.task.file, outcome.row.error))
            return False
        self.problems += outcome.row.failures
        self.origins[outcome.origin] = self.origins.get(outcome.origin, 0) + 1
        return True


class Runner(Protocol):
    """Reads the files of a run, and passes the results back."""

    # True if a job's tasks read the files and write the parts, so that the text bypasses this process.
    is_job: ClassVar[bool]

    def check(self, records: Store) -> None:
        """Raises if the runner cannot run. It is called before anything is written."""

    def read(self, request: ReadRequest, commit: Callable[[BatchResult], None]) -> None:
        """Reads the files, and passes each result to `commit`. No file is in more than one result."""

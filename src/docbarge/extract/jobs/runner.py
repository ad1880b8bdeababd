"""What a run asks of a runner. A runner has files read, on this machine or on others."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from docbarge.extract.config import ExtractConfig
from docbarge.extract.known import KnownTable
from docbarge.extract.settings import Limits
from docbarge.extract.task import Outcome, Task
from docbarge.report import Reporter
from docbarge.storage.store import Store


@dataclass(frozen=True)
class ReadRequest:
    tasks: Iterable[Task]
    work: int  # of all tasks
    config: ExtractConfig
    limits: Limits
    seconds_left: float  # after which no more files are begun. The first file always is
    reporter: Reporter
    records: Store | None = None  # the record folder, unless the records go to a stream
    known: KnownTable | None = None


@dataclass
class BatchResult:
    """What became of some of the files. Their records come as `outcomes`, or are already in `parts`."""

    outcomes: list[Outcome] = field(default_factory=list)
    # Parts in the record folder that nothing names yet: the file, its side file and its size.
    parts: list[tuple[str, str, int]] = field(default_factory=list)
    origins: dict[str, int] = field(default_factory=dict)  # the files that got records, by `RecordOrigin`
    kept: list[tuple[str, str]] = field(default_factory=list)  # files whose old records stay, and why
    vanished: list[str] = field(default_factory=list)
    files: int = 0  # all that the batch accounts for
    failures: int = 0
    work: int = 0
    ocr_lacks: str = ""  # what OCR needs on that machine. If set, the files were left as they are

    def count(self, outcome: Outcome) -> bool:
        """Account for one file. Says whether its records are to be written."""
        self.files += 1
        self.work += outcome.task.work
        self.failures += outcome.has_failed
        if not outcome:
            self.vanished.append(outcome.task.file)
            return False
        if outcome.is_worse_than_previous:
            self.kept.append((outcome.task.file, outcome.row.error))
            return False
        self.origins[outcome.origin] = self.origins.get(outcome.origin, 0) + 1
        return True


class Runner(Protocol):
    # Whether a job's tasks read the files and write the parts. Their text then need not pass through here.
    is_job: ClassVar[bool]

    def check(self, records: Store) -> None:
        """Raise if the runner could not run. Nothing has been written yet."""

    def read(self, request: ReadRequest, commit: Callable[[BatchResult], None]) -> None:
        """Have the files read, and pass each result to `commit`. No file is in more than one result."""

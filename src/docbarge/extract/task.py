"""What a worker is given, and what comes back."""

import pickle
import tempfile
import weakref
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from enum import Enum, IntEnum, StrEnum, auto
from typing import IO, NamedTuple

from docbarge.extract.config import ExtractConfig
from docbarge.parts.rows import Row
from docbarge.records import Cause, Status

_IN_MEMORY = 4 << 20
# Work is counted in bytes to read. Opening a file, and OCR of a page, cost about as much as so many.
FILE_WORK, SCAN_WORK = 20_000, 8_000_000

RecordEntry = tuple[bytes, Row]  # a record's line, and its row


class PreviousRecord(IntEnum):
    """What the record folder has of a file."""

    NOTHING = 0
    FAILURE = 1
    OLDER = 2  # a record of another size or date
    SAME = 3


class RecordOrigin(StrEnum):
    """How a file got its records."""

    READ = "read"
    MOVED = "moved"  # from a reading of the same content at another path
    UNCHANGED = "unchanged"  # from its own earlier reading


class Retry(Enum):
    """How a document is tried again after it has ended a worker."""

    WITHOUT_OCR = auto()
    WITHOUT_READER = auto()  # only an earlier reading of its content is looked for
    NONE = auto()


class WorkerFault(NamedTuple):
    """What ended a worker."""

    cause: Cause
    detail: str
    retry: Retry


@dataclass(frozen=True)
class Task:
    """One file to read, as the walk saw it."""

    config: ExtractConfig
    file: str  # where to open it
    path: str  # what to record
    size: int
    modified: int
    changed: int | None = None  # the inode's change time
    attempts: int = 0
    limits: str = ""
    scans: int = 0
    previous: PreviousRecord = PreviousRecord.NOTHING
    checksum: str = ""  # in its present row
    deferred: Collection[str] = ()  # the checksums of scans in it whose OCR another file's task does
    # Of earlier tries in this run, by the document's number: 0 for the file, then its members as they come.
    faults: Mapping[int, WorkerFault] = field(default_factory=dict)

    @property
    def work(self) -> int:
        return FILE_WORK + self.size + self.scans * SCAN_WORK


class Outcome:
    """The records of one file, its own last; none if the file has vanished. Many of them go to disk."""

    def __init__(self, task: Task, entries: Iterable[RecordEntry] = ()) -> None:
        self.task = task
        self.is_reused = False  # the whole file's reading was known
        self._latest: list[RecordEntry] = []
        self._bytes = self._spilled = 0
        self._spool: IO[bytes] | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: RecordEntry) -> None:
        if self._bytes > _IN_MEMORY:
            if self._spool is None:
                self._spool = tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._spool.close)
            pickle.dump(self._latest, self._spool)
            self._latest, self._bytes, self._spilled = [], 0, self._spilled + 1
        self._latest.append(entry)
        self._bytes += len(entry[0])

    def __bool__(self) -> bool:
        return bool(self._latest)

    def __iter__(self) -> Iterator[RecordEntry]:
        if self._spool:
            self._spool.seek(0)
            for _ in range(self._spilled):
                yield from pickle.load(self._spool)
        yield from self._latest

    @property
    def row(self) -> Row:
        return self._latest[-1][1]

    @property
    def origin(self) -> RecordOrigin:
        if not self.is_reused:
            return RecordOrigin.READ
        return RecordOrigin.UNCHANGED if self.row.checksum == self.task.checksum else RecordOrigin.MOVED

    @property
    def has_failed(self) -> bool:
        return bool(self) and self.row.status in (Status.PARTIAL, Status.ENCRYPTED, Status.FAILED)

    @property
    def is_worse_than_previous(self) -> bool:
        """Whether yesterday's text is a better record than today's failure."""
        row, previous = self.row, self.task.previous
        is_transient = row.cause == Cause.UNREADABLE or (row.attempts > 0 and previous == PreviousRecord.SAME)
        return is_transient and row.status == Status.FAILED and previous >= PreviousRecord.OLDER

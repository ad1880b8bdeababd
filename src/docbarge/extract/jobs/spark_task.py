"""One Spark task: a batch of files, read on an executor. It writes parts, and then a report of them."""

import base64
import hashlib
import json
import pickle
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import docbarge
from docbarge.errors import DocbargeError
from docbarge.extract.config import ExtractConfig
from docbarge.extract.jobs.local import read_files, while_time_lasts
from docbarge.extract.jobs.runner import BatchResult
from docbarge.extract.known import KnownTable
from docbarge.extract.settings import Limits
from docbarge.extract.task import Outcome, Task
from docbarge.formats.ocr.tesseract import missing
from docbarge.parts.folder import JOBS, KNOWN, SIDE, STAGED
from docbarge.parts.writer import PART_BYTES, Draft
from docbarge.storage.store import TEMPORARY, Store

# A batch starts a worker, and a failed one is read again whole. The largest takes about a minute.
_LEAST_WORK, _MOST_WORK = 2 << 20, 256 << 20
_WANTED = 16


@dataclass(frozen=True)
class JobSpec:
    """What every task needs. It holds the passwords and the delegation token, so it enters no log."""

    job: str  # a file of this name stands under JOBS for as long as the driver waits for deliveries
    config: ExtractConfig
    limits: Limits
    deadline: float
    records: Store

    def pack(self) -> bytes:
        return code_version().encode() + b" " + base64.b64encode(pickle.dumps(self))


def code_version() -> str:
    """Other code might make other records, and leave no sign of it."""
    digest = hashlib.sha256()
    for file in sorted(Path(docbarge.__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def read_batch(packed_spec: str, line: str, cores: int) -> None:
    version, _, packed = packed_spec.partition(" ")
    if version != code_version():
        raise DocbargeError("docbarge is not the driver's version. Pack or install it again.")
    spec: JobSpec = pickle.loads(base64.b64decode(packed))
    if spec.records.entry(f"{JOBS}/{spec.job}") is None:
        raise DocbargeError(f"the run that started this job no longer writes to {spec.records.place}.")
    number, tasks = decode_batch(line, spec.config)
    name = f"{spec.job}-{number}-{secrets.token_hex(4)}"
    result = BatchResult()
    if spec.config.may_ocr and (lacks := missing(spec.config.ocr_language)):
        result.ocr_lacks, result.files = f"On the executors: {lacks}", len(tasks)
    else:
        # The job's first file is always begun, so that a short time limit still ends the work one day.
        in_time = while_time_lasts(tasks, lambda: time.time() < spec.deadline, first=1 if number == 0 else 0)
        with _known_readings(spec.records) as known:
            _read(in_time, replace(spec.limits, workers=cores), known, _Parts(spec.records, name, result))
    spec.records.write_bytes(f"{JOBS}/{name}", json.dumps(asdict(result)).encode())


@contextmanager
def _known_readings(records: Store) -> Iterator[KnownTable | None]:
    if records.entry(KNOWN) is None:
        yield None
        return
    with tempfile.TemporaryFile() as copy:
        with records.open(KNOWN) as table:
            shutil.copyfileobj(table, copy, 1 << 20)
        copy.flush()
        yield KnownTable(copy, records)


def _read(tasks: Iterable[Task], limits: Limits, known: KnownTable | None, parts: "_Parts") -> None:
    with closing(parts), closing(read_files(tasks, limits, known)) as batches:
        for outcomes in batches:
            for outcome in outcomes:
                parts.take(outcome)
        parts.finish()


class _Parts:
    def __init__(self, records: Store, name: str, result: BatchResult) -> None:
        self._records, self._name, self._result = records, name, result
        # Scans go in parts of their own, which OCR replaces whole. So the driver has no text to copy.
        self._drafts = Draft(), Draft()

    def close(self) -> None:
        for draft in self._drafts:
            draft.close()

    def take(self, outcome: Outcome) -> None:
        if self._result.count(outcome):
            (draft := self._drafts[bool(outcome.row.scans)]).add(outcome)
            if draft.size >= PART_BYTES:
                self._save(draft)

    def finish(self) -> None:
        for draft in self._drafts:
            if draft.size:
                self._save(draft)

    def _save(self, draft: Draft) -> None:
        name = f"{TEMPORARY}{self._name}-{len(self._result.parts)}"
        self._result.parts.append((f"{STAGED}/{name}", f"{SIDE}/{name}", draft.size))
        draft.save(self._records, f"{STAGED}/{name}", f"{SIDE}/{name}")


def divide(tasks: Iterable[Task], total_work: int) -> Iterator[list[Task]]:
    """The tasks come largest first, so a file that outweighs a batch starts early, and stands alone."""
    room = min(_MOST_WORK, max(_LEAST_WORK, total_work // _WANTED))
    batch: list[Task] = []
    work = 0
    for task in tasks:
        if batch and work + task.work > room and not (len(batch) == 1 and task.size == batch[0].size):
            yield batch
            batch, work = [], 0
        batch.append(task)
        work += task.work
    if batch:
        yield batch


def encode_batch(number: int, batch: list[Task]) -> bytes:
    """One line. The configuration is left out, since it travels once, in the job's spec."""
    files = [{name: value for name, value in vars(task).items() if name != "config"} for task in batch]
    return json.dumps([number, files], default=list).encode() + b"\n"


def decode_batch(line: str, config: ExtractConfig) -> tuple[int, list[Task]]:
    number, files = json.loads(line)
    return number, [Task(config, **fields | {"deferred": frozenset(fields["deferred"])}) for fields in files]

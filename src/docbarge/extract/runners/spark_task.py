"""Dividing files into batches for Spark, and the task that reads one batch on an executor.

A task writes its parts, and then a report that lists them.
"""

import base64
import hashlib
import json
import pickle
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import docbarge
from docbarge.errors import DocbargeError
from docbarge.extract.runners.local import read_files, while_time_lasts
from docbarge.extract.runners.runner import BatchResult
from docbarge.extract.settings.config import ExtractConfig
from docbarge.extract.settings.options import Limits
from docbarge.extract.worker.stored import ReadingSource
from docbarge.extract.worker.task import Outcome, Task
from docbarge.folder.layout import JOBS, SIDE, STAGED
from docbarge.folder.writer import PART_BYTES, Draft
from docbarge.scratch import scratch_folder
from docbarge.storage.store import TEMPORARY, Store

# The bounds on a batch's work. Each batch has to start a worker, so it should not be tiny. A failed batch is
# read again in full, so it should not be huge. The largest takes about a minute.
_LEAST_WORK, _MOST_WORK = 2 << 20, 256 << 20
_WANTED = 16


@dataclass(frozen=True)
class JobSpec:
    """What every task needs. It contains the passwords and the delegation token, so it must not be logged."""

    job: str  # a file with this name exists under JOBS for as long as the driver waits for results
    config: ExtractConfig
    limits: Limits
    deadline: float
    records: Store
    sources: Sequence[Store] = ()  # the record folders whose readings may be copied

    def snapshot_file(self, number: int) -> str:
        """Returns the file that says where one of `sources` has which content."""
        return f"{JOBS}/content-{number}"

    @property
    def batches_file(self) -> str:
        return f"{JOBS}/batches-{self.job}"

    def pack(self) -> str:
        return f"{code_version()} {base64.b64encode(pickle.dumps(self)).decode()}"


def code_version() -> str:
    """Returns a hash of docbarge's source code.

    Executors must run the same code as the driver, or they could silently produce different records.
    """
    digest = hashlib.sha256()
    for file in sorted(Path(docbarge.__file__).parent.rglob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def read_batch(packed_spec: str, offset: int, length: int, cores: int) -> None:
    version, _, packed = packed_spec.partition(" ")
    if version != code_version():
        raise DocbargeError("docbarge is not the driver's version. Pack or install it again.")
    spec: JobSpec = pickle.loads(base64.b64decode(packed))
    if spec.records.entry(f"{JOBS}/{spec.job}") is None:
        raise DocbargeError(f"the run that started this job no longer writes to {spec.records.place}.")
    number, tasks = decode_batch(spec.records.read_range(spec.batches_file, offset, length), spec.config)
    name = f"{spec.job}-{number}-{secrets.token_hex(4)}"
    result = BatchResult()
    if lacks := " ".join(one.lacks() for one in spec.config.enrichers if one.name in spec.config.running):
        result.lacks, result.files = f"On the executors: {lacks}", len(tasks)
    else:
        # The job's first file is always started, so that repeated runs with a short time limit still finish.
        in_time = while_time_lasts(tasks, lambda: time.time() < spec.deadline, first=1 if number == 0 else 0)
        with _reading_sources(spec) as sources:
            _read(in_time, replace(spec.limits, workers=cores), sources, _Parts(spec.records, name, result))
    spec.records.write_bytes(f"{JOBS}/{name}", json.dumps(asdict(result)).encode())


@contextmanager
def _reading_sources(spec: JobSpec) -> Iterator[list[ReadingSource]]:
    with scratch_folder() as folder:
        sources = [ReadingSource(str(folder / str(n)), store) for n, store in enumerate(spec.sources)]
        for number, source in enumerate(sources):
            with spec.records.open(spec.snapshot_file(number)) as file, open(source.catalogue, "wb") as copy:
                shutil.copyfileobj(file, copy, 1 << 20)
        yield sources


def _read(tasks: Iterable[Task], limits: Limits, sources: list[ReadingSource], parts: "_Parts") -> None:
    with closing(parts), closing(read_files(tasks, limits, sources)) as batches:
        for outcomes in batches:
            for outcome in outcomes:
                parts.take(outcome)
        parts.finish()


class _Parts:
    def __init__(self, records: Store, name: str, result: BatchResult) -> None:
        self._records, self._name, self._result = records, name, result
        # Files that wait for a costly enricher go into separate parts. Its pass then replaces those parts
        # entirely, and the driver has no other text to copy out of them.
        self._drafts = Draft(), Draft()

    def close(self) -> None:
        for draft in self._drafts:
            draft.close()

    def take(self, outcome: Outcome) -> None:
        if self._result.count(outcome):
            waits = any(one.is_due(outcome.row) for one in outcome.task.config.costly_enrichers)
            (draft := self._drafts[waits]).add(outcome)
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
    """Groups tasks into batches of similar work.

    The tasks arrive largest first, so a file that is larger than a batch starts early, in its own batch.
    """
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
    """Encodes a batch as one line. The config is omitted, since it is sent once, in the job's spec."""
    files = [{name: value for name, value in vars(task).items() if name != "config"} for task in batch]
    return json.dumps([number, files], default=list).encode() + b"\n"


def decode_batch(line: bytes, config: ExtractConfig) -> tuple[int, list[Task]]:
    number, files = json.loads(line)
    return number, [Task(config, **fields | {"deferred": frozenset(fields["deferred"])}) for fields in files]

"""The Spark runner: executors read the files and write the parts, and this process collects the results."""

import json
import posixpath
import secrets
import shutil
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from docbarge.catalogue.content import write_snapshot
from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.runners.runner import BatchResult, ReadRequest
from docbarge.extract.runners.spark_task import JobSpec, divide, encode_batch
from docbarge.extract.worker.task import Task
from docbarge.folder.layout import JOBS
from docbarge.report import Reporter
from docbarge.scratch import scratch_folder
from docbarge.sources.source import Source
from docbarge.storage.places import is_remote
from docbarge.storage.store import Store
from docbarge.submit.spark import SparkOptions
from docbarge.submit.staging import staging, uri
from docbarge.submit.watch import run_job

_SPEC = "spec"
_SPARE_MEGABYTES = 512  # for the Python process that Spark starts, in addition to docbarge's worker


@dataclass(frozen=True)
class SparkRunner(SparkOptions):
    """Reads files in a Spark job."""

    is_job: ClassVar[bool] = True
    # A PEX file that contains docbarge. Without one, docbarge must be installed in the nodes' Python.
    environment: str | None = None

    def check(self, records: Store) -> None:
        if self.environment and "://" not in self.environment and not zipfile.is_zipfile(self.environment):
            raise UsageError(f"--environment {self.environment} is not a PEX file. Make one with pex.")
        if not self.is_local() and not is_remote(records):
            raise UsageError(
                f"the executors cannot write to {records.place}. "
                "Name an hdfs:// or s3:// place for the records."
            )

    def read(self, request: ReadRequest, commit: Callable[[BatchResult], None]) -> None:
        records = request.records
        assert records, "a job needs a record folder"
        deadline = time.time() + request.seconds_left
        with request.config.source.delegated() as source, records.delegated() as outbox:
            config = replace(request.config, source=source)
            stores = [outbox if one.records is records else one.records for one in request.sources]
            spec = JobSpec(secrets.token_hex(6), config, request.limits, deadline, outbox, stores)
            for number, stored in enumerate(request.sources):
                with scratch_folder() as folder:
                    write_snapshot(stored.catalogue, folder / "snapshot")
                    with open(folder / "snapshot", "rb") as snapshot:
                        records.write(spec.snapshot_file(number), snapshot)
            records.write_bytes(f"{JOBS}/{spec.job}", b"")
            inbox = Inbox(records, spec.job, request.config.source, commit)
            with tempfile.TemporaryFile() as spool:
                lines = inbox.expect(divide(request.tasks, request.work))
                batches = [(spool.tell(), spool.write(line)) for line in lines]
                records.write(spec.batches_file, spool)
            try:
                self.run(spec, batches, inbox.collect, request.reporter)
            except BaseException:
                with suppress(DocbargeError):
                    inbox.collect()  # so that the next run need not read these again
                raise
            inbox.require_all()

    def run(
        self, spec: JobSpec, batches: list[tuple[int, int]], collect: Callable[[], bool], reporter: Reporter
    ) -> None:
        """Submits the job, with one task for each offset and length. `collect` is called periodically."""
        with (
            staging(reporter, self.staging_home(spec.records)) as staged,
            tempfile.TemporaryDirectory(prefix="docbarge-") as scratch,
        ):
            staged.write_bytes(_SPEC, json.dumps([spec.pack(), batches]).encode())
            # The script is copied elsewhere, so that the modules next to it cannot shadow Python's own.
            script = str(shutil.copy(Path(__file__).with_name("spark_script.py"), scratch))
            overhead = spec.limits.max_memory + _SPARE_MEGABYTES
            options = ["--conf", f"spark.executor.memoryOverhead={overhead}m"]
            program = [script, uri(staged, _SPEC)]
            if packed := self.environment:
                if "://" not in packed:  # copied, since Spark treats a comma or # in a file name as syntax
                    packed = Path(shutil.copy(packed, Path(scratch, "env.pex"))).as_uri()
                options, program = [*options, "--files", packed], [*program, posixpath.basename(packed)]
            run_job(self.launch(staged, spec.limits.workers, options, program, {}), collect, reporter)


class Inbox:
    """Collects the results that tasks write to the record folder. Only each batch's first result is used."""

    def __init__(
        self, records: Store, job: str, source: Source, commit: Callable[[BatchResult], None]
    ) -> None:
        self._records, self._job, self._source, self._commit = records, job, source, commit
        self._batches, self._waiting = 0, set[int]()

    def expect(self, batches: Iterable[list[Task]]) -> Iterator[bytes]:
        """Numbers the batches, and yields each one as the input line of a Spark task."""
        for number, batch in enumerate(batches):
            self._batches += 1
            self._waiting.add(number)
            yield encode_batch(number, batch)

    def collect(self) -> bool:
        """Commits the results that have arrived. Returns whether any batch has finished so far."""
        for name in self._records.listing(JOBS):
            job, _, attempt = name.partition("-")
            if job != self._job or not attempt:
                continue
            if (batch := int(attempt.partition("-")[0])) in self._waiting:
                self._waiting.remove(batch)
                result = BatchResult(**json.loads(self._records.read_bytes(f"{JOBS}/{name}") or b""))
                for file in result.vanished:
                    self._require_gone(file)
                self._commit(result)
            self._records.delete(f"{JOBS}/{name}")
        return len(self._waiting) < self._batches

    def _require_gone(self, file: str) -> None:
        with suppress(OSError), self._source.open(file, is_wanted=lambda head: False):
            raise DocbargeError(
                f"the executors do not see {file}. Mount the archive at the same path on every node."
            )

    def require_all(self) -> None:
        if self._waiting:
            raise DocbargeError(
                f"the job ended, but {len(self._waiting)} of its {self._batches} tasks delivered nothing "
                f"to {self._records.place}. Run the same command again."
            )

"""The Spark runner: executors read the files and write the parts, and this process takes them in."""

import json
import posixpath
import secrets
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.jobs.runner import BatchResult, ReadRequest
from docbarge.extract.jobs.spark_task import JobSpec, divide, encode_batch
from docbarge.parts.folder import JOBS
from docbarge.storage.store import Store
from docbarge.submit.spark import SparkOptions
from docbarge.submit.staging import staging, uri
from docbarge.submit.watch import run_job

_SPEC, _BATCHES = "spec", "batches"
_SPARE_MEGABYTES = 512  # for the Python that Spark starts, beside docbarge's worker


@dataclass(frozen=True)
class SparkRunner(SparkOptions):
    environment: str | None = None  # a PEX file that holds docbarge. Without it, the nodes' Python must

    def check(self, records: Store) -> None:
        if self.environment and "://" not in self.environment and not zipfile.is_zipfile(self.environment):
            raise UsageError(f"--environment {self.environment} is not a PEX file. Make one with pex.")
        if not self.is_local() and not records.hadoop_uri():
            raise UsageError(
                f"the executors cannot write to {records.place}. Name an hdfs:// place for the records."
            )

    def read(self, request: ReadRequest, deliver: Callable[[BatchResult], None]) -> None:
        reporter, records, config = request.reporter, request.records, request.config
        with ExitStack() as stack:
            staged = stack.enter_context(staging(reporter, in_hdfs=not self.is_local(), webhdfs=self.webhdfs))
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="docbarge-")))
            if config.store:
                config = replace(config, store=stack.enter_context(config.store.delegated()))
            outbox = stack.enter_context(records.delegated())
            spec = JobSpec(secrets.token_hex(6), config, request.limits, request.deadline, outbox)
            staged.write_bytes(_SPEC, spec.pack())
            inbox = _Inbox(records, spec.job, _write_batches(request, staged), deliver)
            # Copied out, so that no module of this folder can shadow one of Python's for the script.
            script = str(shutil.copy(Path(__file__).with_name("spark_script.py"), scratch))
            options = [
                "--conf",
                f"spark.executor.memoryOverhead={spec.limits.max_memory + _SPARE_MEGABYTES}m",
            ]
            program = [script, uri(staged, _SPEC), uri(staged, _BATCHES)]
            if packed := self.environment:
                # Spark takes a comma or # in a file's name for syntax.
                packed = (
                    packed if "://" in packed else Path(shutil.copy(packed, scratch / "env.pex")).as_uri()
                )
                options, program = [*options, "--files", packed], [*program, posixpath.basename(packed)]
            launch = self.launch(staged, spec.limits.workers, options, program, {})
            records.write_bytes(f"{JOBS}/{spec.job}", b"")
            try:
                run_job(launch, inbox.collect, reporter)
            except BaseException:
                with suppress(DocbargeError):
                    inbox.collect()  # so that the next run need not read these again
                raise
            inbox.require_all()


def _write_batches(request: ReadRequest, staged: Store) -> int:
    count = 0
    with tempfile.TemporaryFile() as spool:
        for batch in divide(request.tasks, request.work):
            spool.write(encode_batch(count, batch))
            count += 1
        staged.write(_BATCHES, spool)
    return count


class _Inbox:
    """Takes the first attempt at each batch that ends, and no other."""

    def __init__(
        self, records: Store, job: str, batches: int, deliver: Callable[[BatchResult], None]
    ) -> None:
        self._records, self._job, self._deliver = records, job, deliver
        self._batches, self._waiting = batches, set(range(batches))

    def collect(self) -> bool:
        """Says whether anything has arrived yet."""
        for name in self._records.listing(JOBS):
            job, _, attempt = name.partition("-")
            if job != self._job or not attempt:
                continue
            if (batch := int(attempt.partition("-")[0])) in self._waiting:
                self._waiting.remove(batch)
                self._deliver(BatchResult(**json.loads(self._records.read_bytes(f"{JOBS}/{name}") or b"")))
            self._records.delete(f"{JOBS}/{name}")
        return len(self._waiting) < self._batches

    def require_all(self) -> None:
        if self._waiting:
            raise DocbargeError(
                f"the job ended, but {len(self._waiting)} of its {self._batches} tasks delivered nothing "
                f"to {self._records.place}. Run the same command again."
            )

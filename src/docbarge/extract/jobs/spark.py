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
from docbarge.extract.jobs.attempt import Order
from docbarge.extract.jobs.shares import divide, encode_share
from docbarge.extract.runner import Assignment, Delivery
from docbarge.parts.folder import JOBS
from docbarge.storage.store import Store
from docbarge.submit.spark_launch import SparkOptions
from docbarge.submit.staging import staging, uri
from docbarge.submit.watch import run_job

_ORDER, _SHARES = "order", "shares"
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

    def read(self, assignment: Assignment, deliver: Callable[[Delivery], None]) -> None:
        reporter, records, recipe = assignment.reporter, assignment.records, assignment.recipe
        with ExitStack() as stack:
            staged = stack.enter_context(staging(reporter, in_hdfs=not self.is_local(), webhdfs=self.webhdfs))
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="docbarge-")))
            if recipe.store:
                recipe = replace(recipe, store=stack.enter_context(recipe.store.delegated()))
            outbox = stack.enter_context(records.delegated())
            order = Order(secrets.token_hex(6), recipe, assignment.limits, assignment.deadline, outbox)
            staged.write_bytes(_ORDER, order.pack())
            inbox = _Inbox(records, order.job, _write_shares(assignment, staged), deliver)
            # Copied out, so that no module of this folder can shadow one of Python's for the script.
            script = str(shutil.copy(Path(__file__).with_name("spark_script.py"), scratch))
            options = [
                "--conf",
                f"spark.executor.memoryOverhead={order.limits.max_memory + _SPARE_MEGABYTES}m",
            ]
            program = [script, uri(staged, _ORDER), uri(staged, _SHARES)]
            if packed := self.environment:
                # Spark takes a comma or # in a file's name for syntax.
                packed = (
                    packed if "://" in packed else Path(shutil.copy(packed, scratch / "env.pex")).as_uri()
                )
                options, program = [*options, "--files", packed], [*program, posixpath.basename(packed)]
            launch = self.launch(staged, order.limits.workers, options, program, {})
            records.write_bytes(f"{JOBS}/{order.job}", b"")
            try:
                run_job(launch, inbox.collect, reporter)
            except BaseException:
                with suppress(DocbargeError):
                    inbox.collect()  # so that the next run need not read these again
                raise
            inbox.require_all()


def _write_shares(assignment: Assignment, staged: Store) -> int:
    count = 0
    with tempfile.TemporaryFile() as spool:
        for share in divide(assignment.tasks, assignment.work):
            spool.write(encode_share(count, share))
            count += 1
        staged.write(_SHARES, spool)
    return count


class _Inbox:
    """Takes the first attempt at each share that ends, and no other."""

    def __init__(self, records: Store, job: str, shares: int, deliver: Callable[[Delivery], None]) -> None:
        self._records, self._job, self._deliver = records, job, deliver
        self._shares, self._waiting = shares, set(range(shares))

    def collect(self) -> bool:
        """Says whether anything has arrived yet."""
        for name in self._records.listing(JOBS):
            job, _, attempt = name.partition("-")
            if job != self._job or not attempt:
                continue
            if (share := int(attempt.partition("-")[0])) in self._waiting:
                self._waiting.remove(share)
                self._deliver(Delivery(**json.loads(self._records.read_bytes(f"{JOBS}/{name}") or b"")))
            self._records.delete(f"{JOBS}/{name}")
        return len(self._waiting) < self._shares

    def require_all(self) -> None:
        if self._waiting:
            raise DocbargeError(
                f"the job ended, but {len(self._waiting)} of its {self._shares} tasks delivered nothing "
                f"to {self._records.place}. Run the same command again."
            )

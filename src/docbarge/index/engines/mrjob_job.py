"""The map-only mrjob job. This module is both its launcher and its task."""

import docbarge.index.engines.mrjob_compat  # noqa: F401 - must come before mrjob

# isort: split
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

from mrjob.job import MRJob
from mrjob.protocol import BytesValueProtocol
from mrjob.step import StepFailedException

from docbarge.elastic.destination import DEFAULT_INDEX, RESTRICTED_CHOICES, Destination
from docbarge.elastic.indices import refresh
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.index.engines import credentials
from docbarge.index.engines.mapper import FIRST_RETRY_SECONDS, TaskExit, map_lines
from docbarge.index.engines.preflight import prepare_by_hand
from docbarge.index.gate import Gate
from docbarge.report import Reporter
from docbarge.text import escaped


class _Status(Reporter):
    """Reports problems as the task's status, which keeps the task alive while it waits to retry.

    Hadoop kills a task that shows no activity for ten minutes, and a waiting task reads no input.
    """

    def __init__(self, job: "IndexJob") -> None:
        self._job = job

    def problem(self, message: str) -> None:
        self._job.set_status(escaped(message))


class IndexJob(MRJob):  # type: ignore[misc]
    """Send docbarge records to Elasticsearch. Credentials come from the DOCBARGE_ES_* variables."""

    INPUT_PROTOCOL = OUTPUT_PROTOCOL = BytesValueProtocol

    def configure_args(self) -> None:
        super().configure_args()
        self.add_passthru_arg("--index", default=DEFAULT_INDEX, help="the index (default: %(default)s)")
        self.arg_parser.add_argument("--es-url", help="the server (default: DOCBARGE_ES_URL)")
        self.arg_parser.add_argument("--webhdfs", help="the namenode's URL (default: from HADOOP_CONF_DIR)")
        self.arg_parser.add_argument(
            "--max-writers", type=int, default=Destination.max_writers, help="map tasks at once"
        )
        self.arg_parser.add_argument("--restricted", choices=RESTRICTED_CHOICES, help="see `docbarge index`")
        self.add_passthru_arg("--gate", default=Gate().encode(), help="set by the launcher")
        self.add_passthru_arg("--target", help="set by the launcher")

    @classmethod
    def mr_job_script(cls) -> str:
        return str(Path(__file__).with_name("mrjob_script.py"))

    def mapper(self, key: None, line: bytes) -> None:
        """Exists only to make the job map-only. `map_pairs` does the work, since a bulk spans many lines."""

    def map_pairs(
        self, pairs: Iterator[tuple[None, bytes]], step_num: int = 0
    ) -> Iterator[tuple[None, bytes]]:
        target = credentials.of_task(self.options.target)
        server = Server(target, _Status(self), first_retry_seconds=FIRST_RETRY_SECONDS)
        file = os.environ.get("mapreduce_map_input_file", "the input")  # noqa: SIM112 - Hadoop's name
        refusals: list[str] = []
        try:
            lines, gate = (line for _, line in pairs), Gate.decode(self.options.gate)
            counts = map_lines(server, self.options.index, lines, refusals.append, gate)
        except DocbargeError as error:
            self._fail(error, TaskExit.of(error))
        # Hadoop keeps the counters and the output of one attempt only, so a retry doubles neither.
        for name, count in counts.items():
            self.increment_counter("docbarge", name, count)
        return ((None, escaped(f"refused in {file}: {refusal}").encode()) for refusal in refusals)

    def run_job(self) -> None:
        if self.options.target:  # docbarge's driver has staged everything, and will check the result
            return super().run_job()  # type: ignore[no-any-return]
        try:
            sys.exit(self._run_by_hand())
        except DocbargeError as error:
            self._fail(error, error.exit_code)
        except (StepFailedException, OSError) as error:
            self._fail(error, DocbargeError.exit_code)

    def _run_by_hand(self) -> int:
        from docbarge.index.engines.hadoop import stage_job
        from docbarge.storage.places import open_store
        from docbarge.submit.staging import cluster_home, staging

        options = self.options
        self.set_up_logging(options.quiet, options.verbose, sys.stderr)
        server, gate = prepare_by_hand(
            options.es_url, Destination(options.index, restricted=options.restricted)
        )
        for name in [name for name in os.environ if name.startswith("DOCBARGE_ES_")]:
            del os.environ[name]  # --verbose logs the environment
        in_hdfs = (open_store(path, options.webhdfs) for path in options.args if path.startswith("hdfs:"))
        home = cluster_home(next(in_hdfs, None), options.webhdfs) if options.runner == "hadoop" else None
        with (
            staging(_Status(self), home) as staged,
            staging(_Status(self)) as here,
        ):
            arguments = [
                *stage_job(staged, here, server, options.max_writers),
                "--gate",
                gate.encode(),
                *self._cl_args,
            ]
            with type(self)(arguments).make_runner() as runner:
                runner.run()
                refused = False
                for refusals in runner.cat_output():
                    refused = refused or bool(refusals)
                    self.stdout.write(refusals)
        refresh(server, options.index)
        return 1 if refused else 0

    def _fail(self, error: Exception, code: int) -> NoReturn:
        self.stderr.write(f"Error: {escaped(str(error))}\n".encode())
        self.stderr.flush()
        sys.exit(int(code))

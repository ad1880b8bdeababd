"""The Spark engine: a PySpark job. It writes to Elasticsearch through elasticsearch-hadoop."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.index.engines import credentials
from docbarge.index.engines.connector import OWN_JAR, connector_jar
from docbarge.index.engines.engine import SendRequest
from docbarge.index.engines.handover import IndexingProgress, hand_over, linked_input
from docbarge.index.engines.preflight import check_privileges
from docbarge.report import JobReport
from docbarge.submit.bundle import BUNDLE, make_bundle
from docbarge.submit.spark import Spark, SparkOptions
from docbarge.submit.staging import staging, uri
from docbarge.submit.watch import run_job

_LINKS = "links.json"


@dataclass(frozen=True)
class SparkEngine(SparkOptions):
    connector_jar: str | None = None

    def check(self, server: Server, index: str) -> None:
        if self.connector_jar and "://" not in self.connector_jar and not Path(self.connector_jar).is_file():
            raise UsageError(f"--connector-jar {self.connector_jar} is not a file.")
        self.is_local()
        check_privileges(server, index, connector=True)

    def send(self, work: SendRequest) -> JobReport:
        jars = []
        if work.server.dialect.has_spark_connector:
            own = self.connector_jar or connector_jar(Spark.find().scala_version(), work.reporter).as_uri()
            jars = ["--jars", f"{own},{OWN_JAR.as_uri()}"]
        links = linked_input(work)
        with (
            staging(work.reporter, self.staging_home(work.records, needs_files=not links)) as staged,
            tempfile.TemporaryDirectory(prefix="docbarge-") as scratch,
        ):
            # The script is copied elsewhere, so that the modules beside it cannot shadow Python's own.
            script = shutil.copy(Path(__file__).with_name("spark_script.py"), scratch)
            Path(scratch, BUNDLE).write_bytes(make_bundle(*work.server.packages))
            variables, target = {credentials.VARIABLE: credentials.pack(work.server.target)}, "env"
            if self.deploy_mode == "cluster":
                staged.write_bytes(credentials.FILE, variables.pop(credentials.VARIABLE).encode())
                target = uri(staged, credentials.FILE)
            if links:
                staged.write_bytes(_LINKS, links)
            inputs = ["--links", uri(staged, _LINKS)] if links else hand_over(work, staged)
            code = [*jars, "--py-files", Path(scratch, BUNDLE).as_uri()]
            program = [
                *(script, "--target", target, "--index", work.destination.index),
                *([] if jars else ["--no-connector"]),
                *("--max-writers", str(work.destination.max_writers), *inputs),
            ]
            # Tasks mostly wait for the server, so a local Spark runs them all at once, whatever its cores.
            launch = self.launch(staged, work.destination.max_writers, code, program, variables)
            return run_job(launch, IndexingProgress(work), work.reporter)

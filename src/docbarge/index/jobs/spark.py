"""The Spark engine: a PySpark job that writes through elasticsearch-hadoop."""

import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from docbarge import PYTHON_TOO_OLD
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.index.engine import Work
from docbarge.index.jobs import credentials
from docbarge.index.jobs.connector import OWN_JAR, connector_jar
from docbarge.index.jobs.handover import Arrivals, hand_over
from docbarge.index.jobs.preflight import check_privileges
from docbarge.report import JobReport
from docbarge.storage.store import Store
from docbarge.submit.bundle import BUNDLE, make_bundle
from docbarge.submit.spark import Spark
from docbarge.submit.staging import staging, uri
from docbarge.submit.watch import Launch, run_job

_HERE = Path(__file__).parent
_NAME_ONE = "Name one of 3.11 or later, which this machine and every node have, with --python-bin."
_CAUSES = (
    (
        rf"docbarge needs Python 3|User application exited with (status )?{PYTHON_TOO_OLD}\b",
        f"the nodes' Python is too old. {_NAME_ONE}",
    ),
    (
        r"Python in worker has different version.*?driver:? ([\d.]+\d)",
        rf"the nodes' Python is not \1. {_NAME_ONE}",
    ),
    (r'Cannot run program "(.*?)"', rf"Spark cannot run the Python \1. {_NAME_ONE}"),
    (r"Error from python worker", f"the nodes' Python cannot run PySpark. {_NAME_ONE}"),
    (r"Elasticsearch failed: .*", r"\g<0>"),
    (r"Job aborted due to stage failure: (.*)", r"\1"),
    (r"^Caused by: (.+)", r"\1"),
    (r"(?:^Error: |^Exception in thread \"main\" |Application diagnostics message: )(.+)", r"\1"),
    (r"^(?:: )?([\w.]+(?:Exception|Error): .+)", r"\1"),
)


@dataclass(frozen=True)
class SparkEngine:
    master: str | None = None  # by default Spark's own, or else local
    deploy_mode: str = "client"
    python_bin: str | None = None  # on the nodes; by default python3
    connector_jar: str | None = None
    arguments: Sequence[str] = ()  # for spark-submit
    webhdfs: str | None = None

    def check(self, server: Server, index: str) -> None:
        if own := [
            word for word in self.arguments if re.match(r"--(master|deploy-mode|jars|py-files)\b", word)
        ]:
            raise UsageError(
                f"docbarge sets {own[0]} itself. Give --master, --deploy-mode or --connector-jar before --."
            )
        if self.connector_jar and "://" not in self.connector_jar and not Path(self.connector_jar).is_file():
            raise UsageError(f"--connector-jar {self.connector_jar} is not a file.")
        if self._master(Spark.find(), 1).startswith("local") and self.deploy_mode == "cluster":
            raise UsageError("--deploy-mode cluster needs --master yarn.")
        check_privileges(server, index, connector=True)

    def send(self, work: Work) -> JobReport:
        spark = Spark.find()
        master, environment = self._master(spark, work.to.max_writers), dict(spark.environment)
        connector = self.connector_jar or connector_jar(spark.scala_version(), work.reporter).as_uri()
        with (
            staging(work.reporter, in_hdfs=not master.startswith("local"), webhdfs=self.webhdfs) as staged,
            tempfile.TemporaryDirectory(prefix="docbarge-") as scratch,
        ):
            # Copied out, so that no module of this folder can shadow one of Python's for the script.
            script = shutil.copy(_HERE / "spark_script.py", scratch)
            Path(scratch, BUNDLE).write_bytes(make_bundle())
            settings = self._settings(master, staged)
            if "spark.driver.bindAddress" in settings:
                environment["SPARK_LOCAL_IP"] = settings["spark.driver.bindAddress"]
            logging = f"-Dlog4j2.configurationFile={(_HERE / 'log4j2.properties').as_uri()}"
            environment["SPARK_SUBMIT_OPTS"] = f"{environment.get('SPARK_SUBMIT_OPTS', '')} {logging}"
            if self.deploy_mode == "cluster":
                staged.write_bytes(credentials.FILE, credentials.pack(work.server.target).encode())
                target = uri(staged, credentials.FILE)
            else:
                environment[credentials.VARIABLE], target = credentials.pack(work.server.target), "env"
            command = [
                *(
                    str(spark.submit),
                    "--master",
                    master,
                    "--deploy-mode",
                    self.deploy_mode,
                    "--name",
                    "docbarge",
                ),
                *("--jars", f"{connector},{OWN_JAR.as_uri()}", "--py-files", Path(scratch, BUNDLE).as_uri()),
                *(word for name, value in settings.items() for word in ("--conf", f"{name}={value}")),
                *self.arguments,
                *(script, "--target", target, "--index", work.to.index),
                *("--max-writers", str(work.to.max_writers), *hand_over(work, staged)),
            ]
            launch = Launch("Spark", command, environment, spark.yarn(), _CAUSES)
            return run_job(launch, Arrivals(work), work.reporter)

    def _master(self, spark: Spark, writers: int) -> str:
        # Tasks mostly wait for the server, so a local Spark runs them all at once, whatever its cores.
        master = self.master or spark.default_master() or f"local[{writers}]"
        # A local Spark tries a task only once, unless the master says otherwise.
        local = re.fullmatch(r"local(?:\[(\*|\d+)\])?", master)
        return f"local[{local[1] or 1},4]" if local else master

    def _settings(self, master: str, staged: Store) -> dict[str, str]:
        local = master.startswith("local")
        settings = {"spark.pyspark.python": self.python_bin or (sys.executable if local else "python3")}
        if self.deploy_mode == "client":
            here = self.python_bin and shutil.which(self.python_bin)
            settings["spark.pyspark.driver.python"] = here or sys.executable
        if not local:
            settings |= {"spark.yarn.stagingDir": uri(staged), "spark.yarn.maxAppAttempts": "1"}
        if local or urlsplit(uri(staged)).hostname in ("127.0.0.1", "localhost"):
            # Everything runs on this machine, so nothing needs to listen on the network.
            settings |= dict.fromkeys(("spark.driver.bindAddress", "spark.driver.host"), "127.0.0.1")
        return settings

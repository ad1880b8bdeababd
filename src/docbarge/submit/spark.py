"""Finding a Spark installation, and making a spark-submit command from a user's choices."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from docbarge import PYTHON_TOO_OLD
from docbarge.arguments import as_list
from docbarge.errors import DocbargeError, UsageError
from docbarge.jvm.java import find_java
from docbarge.storage.hdfs.config import read_config
from docbarge.storage.store import Store
from docbarge.submit.encryption import AUTHENTICATE, encryption
from docbarge.submit.process import without_credentials
from docbarge.submit.staging import cluster_home, uri
from docbarge.submit.watch import Launch
from docbarge.submit.yarn import Yarn, hadoop_program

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
    (r"Job aborted due to stage failure: (.*)", r"\1"),
    (r"^Caused by: (.+)", r"\1"),
    (r"(?:^Error: |^Exception in thread \"main\" |Application diagnostics message: )(.+)", r"\1"),
    (r"^(?:: )?([\w.]+(?:Exception|Error): .+)", r"\1"),
)
_TASK_CAUSES = (
    (
        r"Elasticsearch failed: .*(NoNodesLeft|Cannot detect ES version).*",
        "the nodes cannot reach Elasticsearch. Check its URL.",
    ),
    (r"Elasticsearch failed: .*", r"\g<0>"),
    (r"RuntimeError: (on an executor, .*)", r"\1"),
)
# Now and then Spark's web page fails to start, because YARN adds its proxy's filter at the same moment.
_FALSE_START = "SparkUI.attachAllHandlers"
_PROPERTY = re.compile(r"^[ \t]*(spark\.[^\s=:]+)[ \t=:]+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class Spark:
    """A Spark installation."""

    submit: Path
    home: Path | None  # unknown behind a vendor's wrapper script
    environment: Mapping[str, str]

    @classmethod
    def find(cls) -> "Spark":
        """Finds Spark in SPARK_HOME, then the PATH, then the pyspark package, so a cluster's own wins."""
        environment = without_credentials()
        if named := environment.get("SPARK_HOME"):
            submit = Path(named, "bin", "spark-submit")
            if not submit.is_file():
                raise UsageError(
                    f"SPARK_HOME is {named}, which has no bin/spark-submit. Correct or unset it."
                )
            return cls(submit, Path(named), environment)
        on_path = shutil.which("spark-submit")
        # Skip the spark-submit that pip installs, which guesses its home from whichever Python is on the
        # PATH.
        if on_path and not Path(on_path).with_name("find_spark_home.py").exists():
            home = Path(on_path).resolve().parents[1]
            return cls(Path(on_path), home if (home / "jars").is_dir() else None, environment)
        if (package := importlib.util.find_spec("pyspark")) is None or not package.origin:
            raise UsageError("there is no Spark. Set SPARK_HOME, or install docbarge with its extra [spark].")
        home = Path(package.origin).parent
        environment |= {"SPARK_HOME": str(home), "JAVA_HOME": str(find_java().home)}
        return cls(home / "bin" / "spark-submit", home, environment)

    def scala_version(self) -> str:
        for jar in self.home.glob("jars/scala-library-*.jar") if self.home else ():
            if found := re.search(r"(\d+\.\d+)\.", jar.name):
                return found[1]
        said = ""
        with suppress(OSError, subprocess.SubprocessError):
            said = subprocess.run(
                [self.submit, "--version"],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                env=self.environment,
                timeout=120,
            ).stderr
        if found := re.search(r"Scala version (\d+\.\d+)", said):
            return found[1]
        raise DocbargeError(f"`{self.submit} --version` names no Scala version. Give --connector-jar.")

    def settings(self, arguments: Sequence[str]) -> dict[str, str]:
        """Returns the site's and the user's settings, as spark-submit would with these arguments."""
        folder = os.environ.get("SPARK_CONF_DIR") or (self.home / "conf" if self.home else "/etc/spark/conf")
        files = _values(arguments, "--properties-file")[-1:]
        if not files or "--load-spark-defaults" in arguments:
            files.insert(0, os.path.join(folder, "spark-defaults.conf"))
        found = dict(re.findall(r"-D(spark\.[^\s=]+)=(\S*)", self.environment.get("SPARK_SUBMIT_OPTS", "")))
        for file in [*files, *_values(arguments, "--extra-properties-file")]:
            with suppress(OSError):
                found.update(_PROPERTY.findall(Path(file).read_text("latin-1")))
        return found | dict(one.partition("=")[::2] for one in _values(arguments, "--conf", "-c"))

    def yarn(self) -> Yarn:
        if program := hadoop_program("yarn"):
            return Yarn([program], self.environment)
        spark_class = self.submit.resolve().with_name("spark-class")
        return Yarn([str(spark_class), "org.apache.hadoop.yarn.client.cli.ApplicationCLI"], self.environment)


@dataclass(frozen=True)
class SparkOptions:
    """The user's options for running a job on Spark."""

    master: str | None = None  # by default Spark's own, or else local
    deploy_mode: str = "client"
    python_bin: str | None = None  # on the nodes; by default Spark's own choice
    arguments: Sequence[str] = ()  # for spark-submit
    webhdfs: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", as_list("arguments", self.arguments))

    def is_local(self) -> bool:
        """Whether Spark will run in local mode. Also raises if the options are invalid."""
        if own := [
            word for word in self.arguments if re.match(r"--(master|deploy-mode|jars|(py-)?files)\b", word)
        ]:
            raise UsageError(
                f"docbarge sets {own[0]} itself. Give --master, --deploy-mode, --environment "
                "or --connector-jar before --."
            )
        local = self._master(Spark.find(), 1).startswith("local")
        if local and self.deploy_mode == "cluster":
            raise UsageError("--deploy-mode cluster needs --master yarn.")
        return local

    def staging_home(self, records: Store | None, *, needs_files: bool = False) -> Store | None:
        """Returns where to stage a job, or None for this machine. `needs_files`: tasks read staged files."""
        is_needed = needs_files or self.deploy_mode == "cluster" or (records and records.hadoop_uri())
        return cluster_home(records, self.webhdfs) if is_needed and not self.is_local() else None

    def launch(
        self,
        staged: Store,
        threads: int,
        options: Sequence[str],
        program: Sequence[str],
        variables: Mapping[str, str],
    ) -> Launch:
        """Builds the spark-submit command. `threads` applies only to a local Spark.

        The user's arguments come after `options`, so they take precedence.
        """
        spark = Spark.find()
        master, environment = self._master(spark, threads), {**spark.environment, **variables}
        settings = self._settings(master, staged)
        secured = encryption(master, spark.settings([*_as_arguments(settings), *self.arguments]))
        settings |= secured.settings
        if "spark.driver.bindAddress" in settings:
            environment["SPARK_LOCAL_IP"] = settings["spark.driver.bindAddress"]
        logging = f"-Dlog4j2.configurationFile={Path(__file__).with_name('log4j2.properties').as_uri()}"
        environment["SPARK_SUBMIT_OPTS"] = f"{environment.get('SPARK_SUBMIT_OPTS', '')} {logging}"
        command = [
            *(str(spark.submit), "--master", master, "--deploy-mode", self.deploy_mode, "--name", "docbarge"),
            *(*_as_arguments(settings), *options, *self.arguments, *program),
        ]
        return Launch(
            "Spark", command, environment, spark.yarn(), _CAUSES, _TASK_CAUSES, _FALSE_START, secured.warning
        )

    def _master(self, spark: Spark, threads: int) -> str:
        master = self.master or spark.settings(()).get("spark.master") or f"local[{threads}]"
        # A local Spark tries a task only once, unless the master says otherwise.
        local = re.fullmatch(r"local(?:\[(\*|\d+)\])?", master)
        return f"local[{local[1] or 1},4]" if local else master

    def _settings(self, master: str, staged: Store) -> dict[str, str]:
        local = master.startswith("local")
        # Otherwise the site's own setting or PYSPARK_PYTHON applies, and failing those python3.
        python = self.python_bin or (sys.executable if local else "")
        settings = {"spark.pyspark.python": python} if python else {}
        if self.deploy_mode == "client":
            here = self.python_bin and shutil.which(self.python_bin)
            settings["spark.pyspark.driver.python"] = here or sys.executable
        if staged.hadoop_uri():
            settings["spark.yarn.stagingDir"] = uri(staged)
        if local or (master == "yarn" and _is_on_this_machine(staged)):
            # Everything runs on this machine, so nothing needs to listen on the network.
            settings |= dict.fromkeys(("spark.driver.bindAddress", "spark.driver.host"), "127.0.0.1")
            # Otherwise this machine's other users could join the job, or read and kill it on its web page.
            settings |= {AUTHENTICATE: "true", "spark.ui.enabled": "false"}
        return settings


def _as_arguments(settings: Mapping[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]


def _values(arguments: Sequence[str], *names: str) -> list[str]:
    """Returns the values of an option of spark-submit, which follow it after a space or an equals sign."""
    words = [part for word in arguments for part in (word.split("=", 1) if word[:2] == "--" else [word])]
    return [value for name, value in pairwise(words) if name in names]


def _is_on_this_machine(staged: Store) -> bool:
    file_system = staged.hadoop_uri() or read_config().get("fs.defaultFS")
    return urlsplit(file_system).hostname in ("127.0.0.1", "localhost")

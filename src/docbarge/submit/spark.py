"""Finding a Spark installation, and what it is set to do."""

import importlib.util
import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from docbarge.errors import DocbargeError, UsageError
from docbarge.jvm.java import find_java
from docbarge.submit.process import without_credentials
from docbarge.submit.yarn import Yarn, hadoop_program


@dataclass(frozen=True)
class Spark:
    submit: Path
    home: Path | None  # unknown behind a vendor's wrapper script
    environment: Mapping[str, str]

    @classmethod
    def find(cls) -> "Spark":
        """The cluster's own comes first: SPARK_HOME, then the PATH, then the pyspark package."""
        environment = without_credentials()
        if named := environment.get("SPARK_HOME"):
            submit = Path(named, "bin", "spark-submit")
            if not submit.is_file():
                raise UsageError(
                    f"SPARK_HOME is {named}, which has no bin/spark-submit. Correct or unset it."
                )
            return cls(submit, Path(named), environment)
        on_path = shutil.which("spark-submit")
        # pip puts a spark-submit beside Python, which guesses its home from whichever Python is on the PATH.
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

    def default_master(self) -> str | None:
        folder = os.environ.get("SPARK_CONF_DIR") or (self.home / "conf" if self.home else "/etc/spark/conf")
        with suppress(OSError):
            defaults = Path(folder, "spark-defaults.conf").read_text("latin-1")
            if found := re.findall(r"^\s*spark\.master[\s=:]+(\S+)", defaults, re.MULTILINE):
                return str(found[-1])
        return None

    def yarn(self) -> Yarn:
        if program := hadoop_program("yarn"):
            return Yarn([program], self.environment)
        spark_class = self.submit.resolve().with_name("spark-class")
        return Yarn([str(spark_class), "org.apache.hadoop.yarn.client.cli.ApplicationCLI"], self.environment)

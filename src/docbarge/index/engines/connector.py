"""Locates the jars that a Spark job needs to write to Elasticsearch."""

from pathlib import Path

from docbarge.errors import UsageError
from docbarge.jvm.maven import fetch, read_lock
from docbarge.report import SILENT, Reporter

OWN_JAR = Path(__file__).with_name("docbarge-spark.jar")


def connector_jar(scala: str, reporter: Reporter = SILENT) -> Path:
    """Returns the elasticsearch-hadoop jar for a Scala version such as `2.13`, downloading it if needed."""
    for artifact in read_lock(Path(__file__).with_name("connector.lock")):
        if artifact.name.endswith(f"_{scala}"):
            return fetch([artifact], "elasticsearch-hadoop", reporter)[0]
    raise UsageError(f"docbarge knows no connector for a Spark with Scala {scala}. Give --connector-jar.")

"""Compile the Spark engine's Java files into the jar that the package ships, so users need no compiler."""

import subprocess
import tempfile
import zipfile
from pathlib import Path

import pyspark

from docbarge.index.engines.connector import OWN_JAR, connector_jar
from docbarge.jvm.compiler import COMPILER
from docbarge.jvm.java import find_java
from docbarge.jvm.maven import fetch

SOURCES = sorted(OWN_JAR.parent.glob("*.java"))


def compile_classes() -> dict[str, bytes]:
    """For Java 8, which Spark 3.5 still runs on."""
    libraries = [connector_jar("2.13"), *Path(pyspark.__file__).parent.glob("jars/hadoop-client-api-*.jar")]
    (compiler,) = fetch([COMPILER], "the Java compiler")
    with tempfile.TemporaryDirectory() as classes:
        options = ["-8", "-nowarn", "-proc:none", "-cp", ":".join(map(str, libraries)), "-d", classes]
        subprocess.run([find_java().program, "-jar", compiler, *options, *SOURCES], check=True, timeout=120)
        return {str(file.relative_to(classes)): file.read_bytes() for file in Path(classes).rglob("*.class")}


if __name__ == "__main__":
    compiled = compile_classes()
    with zipfile.ZipFile(OWN_JAR, "w") as jar:
        for name in sorted(compiled):
            jar.writestr(zipfile.ZipInfo(name), compiled[name])

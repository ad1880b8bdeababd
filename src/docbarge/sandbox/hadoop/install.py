"""Making a HADOOP_HOME from Maven's jars."""

import shutil
import zipfile
from pathlib import Path

from docbarge.jvm import maven
from docbarge.jvm.compiler import COMPILER, build_jar
from docbarge.jvm.java import Java
from docbarge.report import Reporter
from docbarge.sandbox.hadoop.daemons import HadoopPaths
from docbarge.sandbox.installation import Installation

_LOCK = Path(__file__).with_name("hadoop.lock")
_SOURCES = sorted(Path(__file__).with_name("java").glob("*.java"))

_JARS = maven.read_lock(_LOCK)
[_STREAMING] = [jar for jar in _JARS if jar.name == "hadoop-streaming"]
VERSION = _STREAMING.version


def installation(paths: HadoopPaths) -> Installation:
    return Installation(paths.home, [_LOCK, *_SOURCES])


def install(paths: HadoopPaths, java: Java, reporter: Reporter) -> None:
    compiler, *files = maven.fetch([COMPILER, *_JARS], f"Hadoop {VERSION}", reporter)
    with reporter.step("Unpacking Hadoop"), installation(paths).draft() as draft:
        jars = draft / paths.jars.relative_to(paths.home)
        # Where mrjob looks for the streaming jar.
        tools = draft / "share" / "hadoop" / "tools" / "lib"
        for folder in (jars, tools, draft / "bin"):
            folder.mkdir(parents=True)
        for artifact, file in zip(_JARS, files, strict=True):
            if artifact.classifier == "tests":
                _copy_web_pages(file, jars / "webapps.jar")
            else:
                shutil.copyfile(file, (tools if artifact == _STREAMING else jars) / file.name)
        build_jar(_SOURCES, jars.glob("*.jar"), own := draft / paths.own_jar.name, java, compiler)
        with zipfile.ZipFile(own, "a") as jar:
            jar.writestr("META-INF/MANIFEST.MF", "Premain-Class: docbarge.LoopbackOnly\n")


def _copy_web_pages(tests: Path, jar: Path) -> None:
    """Copies HDFS's web pages, without which it cannot start, into their own jar.

    Only the HDFS test jar has them, and that jar also contains unwanted settings.
    """
    with zipfile.ZipFile(tests) as source, zipfile.ZipFile(jar, "w") as target:
        for member in source.infolist():
            if member.filename.startswith("webapps/"):
                target.writestr(member, source.read(member))

"""Unpacks Elasticsearch, and builds the plugin that adds the parts that its Maven distribution lacks."""

import zipfile
from pathlib import Path

from docbarge.jvm import maven
from docbarge.jvm.compiler import COMPILER, build_jar
from docbarge.jvm.java import Java
from docbarge.report import Reporter
from docbarge.sandbox.installation import Installation

_LOCK = Path(__file__).with_name("elasticsearch.lock")
_PLUGIN_SOURCE = Path(__file__).with_name("SandboxPlugin.java")

[SERVER] = maven.read_lock(_LOCK)

_DESCRIPTOR = f"""\
name=docbarge
description=The root endpoint and the analysis components that docbarge needs
version=1
classname=docbarge.SandboxPlugin
java.version=17
elasticsearch.version={SERVER.version}
"""


def install(server: Path, java: Java, reporter: Reporter) -> None:
    """Installs docbarge's pinned Elasticsearch in the folder `server`, unless it is already up to date."""
    installation = Installation(server, [_LOCK, _PLUGIN_SOURCE])
    if installation.is_current():
        return
    archive, compiler = maven.fetch([SERVER, COMPILER], f"Elasticsearch {SERVER.version}", reporter)
    with reporter.step("Unpacking Elasticsearch"), installation.draft() as draft:
        with zipfile.ZipFile(archive) as members:
            members.extractall(draft.parent)
        draft.with_name(f"elasticsearch-{SERVER.version}").rename(draft)
        plugin = draft / "plugins" / "docbarge"
        plugin.mkdir(parents=True)
        (plugin / "plugin-descriptor.properties").write_text(_DESCRIPTOR, encoding="utf-8")
        build_jar(_PLUGIN_SOURCE, (draft / "lib").glob("*.jar"), plugin / "docbarge.jar", java, compiler)

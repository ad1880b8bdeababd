"""Unpacks Elasticsearch, and builds the plugin that adds the parts that its Maven distribution lacks."""

import zipfile

from docbarge.jvm import maven
from docbarge.jvm.compiler import COMPILER, build_jar
from docbarge.jvm.java import Java
from docbarge.report import Reporter
from docbarge.sandbox.elasticsearch.nodes import LOCK, PLUGIN_SOURCE, NodeSlot

[SERVER] = maven.read_lock(LOCK)

_DESCRIPTOR = """\
name=docbarge
description=The root endpoint and the analysis components that docbarge needs
version=1
classname=docbarge.SandboxPlugin
java.version=17
elasticsearch.version={version}
"""


def install(slot: NodeSlot, java: Java, reporter: Reporter) -> None:
    """Installs docbarge's pinned Elasticsearch for a node, unless it is already up to date."""
    installation = slot.installation
    if installation.is_current():
        return
    archive, compiler = maven.fetch([SERVER, COMPILER], f"Elasticsearch {SERVER.version}", reporter)
    with reporter.step("Unpacking Elasticsearch"), installation.draft() as draft:
        with zipfile.ZipFile(archive) as members:
            members.extractall(draft.parent)
        draft.with_name(f"elasticsearch-{SERVER.version}").rename(draft)
        plugin = draft / "plugins" / "docbarge"
        plugin.mkdir(parents=True)
        (plugin / "plugin-descriptor.properties").write_text(
            _DESCRIPTOR.format(version=SERVER.version), encoding="utf-8"
        )
        build_jar([PLUGIN_SOURCE], (draft / "lib").glob("*.jar"), plugin / "docbarge.jar", java, compiler)

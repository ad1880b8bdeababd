"""Unpacking Elasticsearch, and building the plugin that completes it."""

import hashlib
import os
import subprocess
import zipfile
from pathlib import Path

from docbarge.errors import DocbargeError
from docbarge.jvm import maven
from docbarge.jvm.java import Java, environment
from docbarge.report import Reporter
from docbarge.sandbox.site import remove

_LOCK = Path(__file__).with_name("elasticsearch.lock")
_PLUGIN_SOURCE = Path(__file__).with_name("SandboxPlugin.java")

SERVER, COMPILER = maven.read_lock(_LOCK)

_DESCRIPTOR = f"""\
name=docbarge
description=The root endpoint and the analysis components that docbarge needs
version=1
classname=docbarge.SandboxPlugin
java.version=17
elasticsearch.version={SERVER.version}
"""


def install(server: Path, java: Java, reporter: Reporter) -> None:
    """Make `server` a whole installation of this docbarge's Elasticsearch, unless it is one."""
    wanted = hashlib.sha256(_LOCK.read_bytes() + _PLUGIN_SOURCE.read_bytes()).hexdigest().encode()
    stamp = server / "docbarge.stamp"
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    archive, compiler = maven.fetch([SERVER, COMPILER], f"Elasticsearch {SERVER.version}", reporter)
    draft = server.with_name(f"{server.name}.new")
    try:
        with reporter.step("Unpacking Elasticsearch"):
            remove(draft)
            draft.mkdir(mode=0o700)
            with zipfile.ZipFile(archive) as members:
                members.extractall(draft)
            unpacked = draft / f"elasticsearch-{SERVER.version}"
            _build_plugin(unpacked, draft / "classes", java, compiler)
            (unpacked / stamp.name).write_bytes(wanted)
            _make_readable(unpacked)
            stamp.unlink(missing_ok=True)
            remove(server)
            unpacked.rename(server)
    finally:
        remove(draft)


def _build_plugin(server: Path, classes: Path, java: Java, compiler: Path) -> None:
    libraries = os.pathsep.join(f"lib/{jar.name}" for jar in sorted((server / "lib").glob("*.jar")))
    options = ["-17", "-proc:none", "-nowarn", "-encoding", "UTF-8", "-cp", libraries]
    # The compiler reads brackets in a path as its own syntax, so it is given only relative ones.
    source = server / _PLUGIN_SOURCE.name
    source.write_bytes(_PLUGIN_SOURCE.read_bytes())
    files = ["-d", os.path.relpath(classes, server), source.name]
    compiled = subprocess.run(
        [java.program, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-jar", compiler, *options, *files],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        cwd=server,
        env=environment(),
    )
    if compiled.returncode:
        raise DocbargeError(
            f"cannot compile the sandbox's plugin with {java.program}. Set JAVA_HOME to another Java. "
            f"The compiler said:\n{compiled.stdout.strip()[:2000]}"
        )
    plugin = server / "plugins" / "docbarge"
    plugin.mkdir(parents=True)
    (plugin / "plugin-descriptor.properties").write_text(_DESCRIPTOR, encoding="utf-8")
    with zipfile.ZipFile(plugin / "docbarge.jar", "w", strict_timestamps=False) as jar:
        for file in sorted(classes.rglob("*.class")):
            jar.write(file, file.relative_to(classes))


def _make_readable(server: Path) -> None:
    """The node may run as another user, whatever the caller's umask. Nothing here is secret."""
    for path in [server, *server.rglob("*")]:
        path.chmod(0o755 if path.is_dir() or path.parent == server / "bin" else 0o644)

"""Starting the nodes that are not running, and saying why when one does not start."""

import os
import re
import subprocess
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace

from docbarge.errors import DocbargeError
from docbarge.jvm.java import FOR_ELASTICSEARCH, Java, environment, find_java
from docbarge.report import SILENT, Reporter
from docbarge.sandbox.daemon import Daemon, ProcessIdentity, error_summary, stop_all
from docbarge.sandbox.elasticsearch import configure, health, install
from docbarge.sandbox.elasticsearch.configure import Configuration, NodePorts
from docbarge.sandbox.elasticsearch.nodes import (
    USER,
    LastStart,
    Node,
    NodeSlot,
    alive_slots,
    describe_cluster,
    first_slots,
    outdated_slots,
)
from docbarge.sandbox.paths import make_traversable
from docbarge.sandbox.ports import free_ports

_TIMEOUT = 300
_PORT_ATTEMPTS = 3


def start_nodes(
    slots: list[NodeSlot],
    reporter: Reporter,
    settings: Mapping[str, str],
    files: Mapping[str, bytes],
    heap: str | None,
) -> Node:
    """Starts the nodes that are not running, and waits until they are ready.

    The caller must hold the sandbox's lock.
    """
    sandbox = slots[0].sandbox
    heap_mb = configure.heap_mb(heap, len(slots))
    java = find_java(sandbox.account, FOR_ELASTICSEARCH)
    survivors = _survivors(slots, reporter)
    absent = [slot for slot in slots if slot not in survivors]
    # Any other node process has no state file, because its start was killed or its data folder was deleted.
    stop_all([slot.daemon for slot in first_slots(sandbox) if slot not in survivors], grace=5)
    sandbox.prepare(reporter)
    for slot in absent:
        make_traversable(slot.daemon.folder)
        install.install(slot, java, reporter)
        if previous := LastStart.read(slot.record):
            previous.process.await_exit()
    configuration = configure.Configuration(USER, sandbox.token("password"), heap_mb, settings, files)
    if len(slots) > 1:
        peers = tuple(started.transport for started in survivors.values())
        # The first node may bootstrap a cluster only if no other node has data. Otherwise, a first node that
        # had lost its data would create a second cluster.
        founder = "" if any(slot.has_data() for slot in slots[1:]) else slots[0].name
        configuration = replace(configuration, discovery=configure.Discovery(peers, founder))
    try:
        with reporter.step("Starting Elasticsearch"):
            launched = launch(absent, java, configuration)
            node = _await_ready(survivors | launched, reporter)
            for slot, started in launched.items():
                started.write(slot.record)
    except BaseException:
        # There is no grace period, so that Ctrl-C returns at once. A node recovers from its translog.
        for slot in absent:
            slot.daemon.stop(grace=0)
        raise
    return node


def _survivors(slots: list[NodeSlot], reporter: Reporter) -> dict[NodeSlot, LastStart]:
    """Returns the nodes that can keep running.

    A node that was started in single-node mode cannot be joined by others, so it is stopped if more are
    wanted. So are the nodes that another version of docbarge installed.
    """
    if outdated := outdated_slots(slots[0].sandbox):
        with reporter.step("Stopping the sandbox, to start it with this docbarge's Elasticsearch"):
            stop_all([slot.daemon for slot in outdated])
    found = alive_slots(slots)
    if len(slots) > 1 and slots[0] in found and not found[slots[0]].transport:
        with reporter.step("Stopping the single node, to start it with the others"):
            slots[0].daemon.stop()
        del found[slots[0]]
    return found


def _await_ready(starts: Mapping[NodeSlot, LastStart], reporter: Reporter) -> Node:
    def dead() -> list[NodeSlot]:
        return [slot for slot, started in starts.items() if not slot.daemon.is_running(started.process)]

    node = describe_cluster(starts)
    if health.await_answer(node, lambda: not dead(), SILENT):
        if len(starts) > 1:
            health.await_members(node, lambda: not dead())
        health.await_indices(node, lambda: not dead(), reporter)
    if stopped := dead():
        raise DocbargeError(
            f"the sandbox's node stopped just after starting. See {stopped[0].log}, "
            "fix the cause and run `docbarge cluster start` again."
        )
    return node


def launch(slots: list[NodeSlot], java: Java, configuration: Configuration) -> dict[NodeSlot, LastStart]:
    """Start the nodes at once, on their last ports where those are free. Returns when all listen."""
    previous = {slot: LastStart.read(slot.record) for slot in slots}
    for _ in range(_PORT_ATTEMPTS):
        ports = _choose_ports(previous, alone=configuration.discovery is None)
        for slot in slots:
            configure.write(slot, configuration, ports)
        failed, status = _run_launchers(slots, java)
        started = {
            slot: _describe(ProcessIdentity.of(processes[0]), configuration, ports[slot])
            for slot in slots
            if (processes := slot.daemon.processes())
        }
        failed = failed or next((slot for slot in slots if slot not in started), None)
        if failed is None:
            return started
        output = failed.daemon.output.read_text(encoding="utf-8", errors="replace")
        if not re.search("Bind(Http|Transport)Exception", output):
            break
        for slot in slots:
            slot.daemon.stop(grace=0)
        previous[failed] = None
    assert failed
    raise DocbargeError(
        f"the sandbox's node stopped while starting: {cause(output, status)}. "
        f"See {failed.daemon.output}, fix the cause and run `docbarge cluster start` again."
    )


def cause(output: str, status: int) -> str:
    """Returns the most likely reason for a failed start, from its output and exit status."""
    if status == -9 or "exit code 137" in output:
        return f"it was killed, perhaps for lack of memory ({configure.HEAP_VARIABLE} sets its heap)"
    if re.search(r"lang\.OutOfMemoryError|insufficient memory|Could not reserve enough space", output):
        return f"it ran out of memory ({configure.HEAP_VARIABLE} sets its heap)"
    return error_summary(output.rpartition("fatal exception")[2]) or f"its exit status was {status}"


def _choose_ports(previous: dict[NodeSlot, LastStart | None], *, alone: bool) -> dict[NodeSlot, NodePorts]:
    preferred = [last.port if last else None for last in previous.values()]
    if alone:
        return {slot: NodePorts(port, 0) for slot, port in zip(previous, free_ports(preferred), strict=True)}
    ports = free_ports(preferred + [last.transport if last else None for last in previous.values()])
    return {slot: NodePorts(ports[n], ports[len(previous) + n]) for n, slot in enumerate(previous)}


def _describe(process: ProcessIdentity, configuration: Configuration, ports: NodePorts) -> LastStart:
    url = configuration.url(ports.http)
    return LastStart(process, url, ports.http, install.SERVER.version, ports.transport)


def _run_launchers(slots: list[NodeSlot], java: Java) -> tuple[NodeSlot | None, int]:
    """Runs the nodes' launchers. Returns the first slot that fails and its exit status, or (None, 0)."""
    with ExitStack() as stack:
        launchers = {}
        for slot in slots:
            launchers[slot] = stack.enter_context(_spawn_launcher(slot.daemon, java))
            stack.callback(launchers[slot].kill)
        for slot, launcher in launchers.items():
            try:
                if status := launcher.wait(_TIMEOUT):
                    return slot, status
            except subprocess.TimeoutExpired:
                raise DocbargeError(
                    f"the sandbox's node did not start in {_TIMEOUT} seconds. "
                    f"See {slot.daemon.output}, and try again when the machine is less busy."
                ) from None
    return None, 0


def _spawn_launcher(daemon: Daemon, java: Java) -> subprocess.Popen[bytes]:
    """Do what `bin/elasticsearch -d` does, without its shell. The launcher exits when the node listens."""
    server = daemon.folder / "server"
    arguments = [
        "-Xmx64m",
        "-XX:+UseSerialGC",
        "-XX:TieredStopAtLevel=1",
        "-Dcli.name=server",
        "-Dcli.libs=lib/tools/server-cli",
        f"-Des.path.home={server}",
        f"-Des.path.conf={daemon.folder / 'config'}",
        "-Des.distribution.type=zip",
        "-cp",
        os.pathsep.join([f"{server}/lib/*", f"{server}/lib/cli-launcher/*"]),
        "org.elasticsearch.launcher.CliToolLauncher",
        "--daemonize",
    ]
    variables = {**environment(), "ES_TMPDIR": str(daemon.folder / "tmp")}
    return daemon.spawn(java.program, arguments, variables, cwd=server)

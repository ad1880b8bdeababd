"""Starting the nodes' processes, and saying why when one does not start."""

import os
import re
import subprocess
from contextlib import ExitStack

from docbarge.errors import DocbargeError
from docbarge.jvm.java import Java, environment
from docbarge.sandbox import configure, obtain
from docbarge.sandbox.configure import Configuration, NodePorts
from docbarge.sandbox.daemon import Daemon, ProcessIdentity, telling_lines
from docbarge.sandbox.node import LastStart
from docbarge.sandbox.ports import free_ports
from docbarge.sandbox.seats import NodeSlot

_TIMEOUT = 300
_PORT_ATTEMPTS = 3


def launch(seats: list[NodeSlot], java: Java, configuration: Configuration) -> dict[NodeSlot, LastStart]:
    """Start the nodes at once, on their last ports where those are free. Returns when all listen."""
    previous = {seat: LastStart.read(seat.record) for seat in seats}
    for _ in range(_PORT_ATTEMPTS):
        ports = _choose_ports(previous, alone=configuration.discovery is None)
        for seat in seats:
            configure.write(seat, configuration, ports)
        failed, status = _run_launchers(seats, java)
        started = {
            seat: _describe(ProcessIdentity.of(processes[0]), configuration, ports[seat])
            for seat in seats
            if (processes := seat.daemon.processes())
        }
        failed = failed or next((seat for seat in seats if seat not in started), None)
        if failed is None:
            return started
        output = failed.daemon.output.read_text(encoding="utf-8", errors="replace")
        if not re.search("Bind(Http|Transport)Exception", output):
            break
        for seat in seats:
            seat.daemon.stop(grace=0)
        previous[failed] = None
    assert failed
    raise DocbargeError(
        f"the sandbox's node stopped while starting: {cause(output, status)}. "
        f"See {failed.daemon.output}, mend the cause and run `docbarge cluster start` again."
    )


def cause(output: str, status: int) -> str:
    """The lines of a failed start that say most about it."""
    if status == -9 or "exit code 137" in output:
        return f"it was killed, perhaps for lack of memory ({configure.HEAP_VARIABLE} sets its heap)"
    if re.search(r"lang\.OutOfMemoryError|insufficient memory|Could not reserve enough space", output):
        return f"it ran out of memory ({configure.HEAP_VARIABLE} sets its heap)"
    return telling_lines(output.rpartition("fatal exception")[2]) or f"its exit status was {status}"


def _choose_ports(previous: dict[NodeSlot, LastStart | None], *, alone: bool) -> dict[NodeSlot, NodePorts]:
    wishes = [last.port if last else None for last in previous.values()]
    if alone:
        return {seat: NodePorts(port, 0) for seat, port in zip(previous, free_ports(wishes), strict=True)}
    ports = free_ports(wishes + [last.transport if last else None for last in previous.values()])
    return {seat: NodePorts(ports[n], ports[len(previous) + n]) for n, seat in enumerate(previous)}


def _describe(process: ProcessIdentity, configuration: Configuration, ports: NodePorts) -> LastStart:
    url = configuration.url(ports.http)
    return LastStart(process, url, ports.http, obtain.SERVER.version, ports.transport)


def _run_launchers(seats: list[NodeSlot], java: Java) -> tuple[NodeSlot | None, int]:
    """The first seat whose launcher fails, and its exit status."""
    with ExitStack() as stack:
        launchers = {}
        for seat in seats:
            launchers[seat] = stack.enter_context(_spawn_launcher(seat.daemon, java))
            stack.callback(launchers[seat].kill)
        for seat, launcher in launchers.items():
            try:
                if status := launcher.wait(_TIMEOUT):
                    return seat, status
            except subprocess.TimeoutExpired:
                raise DocbargeError(
                    f"the sandbox's node did not start in {_TIMEOUT} seconds. "
                    f"See {seat.daemon.output}, and try again when the machine is less busy."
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

"""Starting the node's process, and saying why when it does not start."""

import os
import re
import subprocess

from docbarge.errors import DocbargeError
from docbarge.jvm.java import Java, environment
from docbarge.sandbox import configure
from docbarge.sandbox.configure import Configuration
from docbarge.sandbox.daemon import Daemon, Identity, telling_lines
from docbarge.sandbox.ports import free_port

_TIMEOUT = 300
_PORT_ATTEMPTS = 3


def launch(
    daemon: Daemon, java: Java, configuration: Configuration, port: int | None
) -> tuple[Identity, int]:
    """Start a node, on `port` if that is free. Returns its process and its port once it listens."""
    for _ in range(_PORT_ATTEMPTS):
        port = free_port(port)
        configure.write(daemon, configuration, port)
        status = _run_launcher(daemon, java)
        if status == 0 and (processes := daemon.processes()):
            return Identity.of(processes[0]), port
        output = daemon.output.read_text(encoding="utf-8", errors="replace")
        if "BindHttpException" not in output:
            break
        daemon.stop(grace=0)
        port = None
    raise DocbargeError(
        f"the sandbox's node stopped while starting: {cause(output, status)}. "
        f"See {daemon.output}, mend the cause and run `docbarge cluster start` again."
    )


def cause(output: str, status: int) -> str:
    """The lines of a failed start that say most about it."""
    if status == -9 or "exit code 137" in output:
        return f"it was killed, perhaps for lack of memory ({configure.HEAP_VARIABLE} sets its heap)"
    if re.search(r"lang\.OutOfMemoryError|insufficient memory|Could not reserve enough space", output):
        return f"it ran out of memory ({configure.HEAP_VARIABLE} sets its heap)"
    return telling_lines(output.rpartition("fatal exception")[2]) or f"its exit status was {status}"


def _run_launcher(daemon: Daemon, java: Java) -> int:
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
    launcher = daemon.spawn(java.program, arguments, variables, cwd=server)
    try:
        return launcher.wait(_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise DocbargeError(
            f"the sandbox's node did not start in {_TIMEOUT} seconds. "
            f"See {daemon.output}, and try again when the machine is less busy."
        ) from None
    finally:
        launcher.kill()
        launcher.wait()

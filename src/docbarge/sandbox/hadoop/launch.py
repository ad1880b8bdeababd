"""Starting one daemon's process, and saying why when it does not start."""

import subprocess
import warnings
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError
from docbarge.jvm.java import Java
from docbarge.sandbox.daemon import ProcessIdentity, telling_lines
from docbarge.sandbox.hadoop.commands import JVM_OPTIONS
from docbarge.sandbox.hadoop.configure import uri
from docbarge.sandbox.hadoop.host import daemon_environment
from docbarge.sandbox.hadoop.layout import HadoopPaths, Role
from docbarge.sandbox.site import make_passable, remove

_FORMAT_TIMEOUT = 300


class PortTaken(DocbargeError):
    """Another program holds a port that a daemon was given."""


def launch(layout: HadoopPaths, java: Java, role: Role) -> ProcessIdentity:
    """Start a daemon, and return without waiting for it to listen."""
    make_passable(layout.daemon(role).folder)
    remove(layout.scratch(role))
    _hand_over(layout, layout.scratch(role))
    if role is Role.NAMENODE and not layout.data(role).exists():
        _format(layout, java)
    elif role is Role.DATANODE:
        _hand_over(layout, layout.data(role))
    elif role is Role.NODEMANAGER:
        _hand_over(layout, layout.container_logs)
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it is meant to outlive us
        return ProcessIdentity.of(psutil.Process(_spawn(layout, java, role).pid))


def failure(layout: HadoopPaths, role: Role) -> DocbargeError:
    """Why a daemon ended before it was ready."""
    log = layout.daemon(role).output
    output = log.read_text(encoding="utf-8", errors="replace")
    last_error = max(output.rfind(" ERROR "), output.rfind(" FATAL "))
    if last_error < 0 and " INFO " in output and "SHUTDOWN_MSG" not in output:
        cause = "it was killed, perhaps for lack of memory"
    else:
        cause = telling_lines(output[max(last_error, 0) :]) or "it printed nothing"
    return (PortTaken if "BindException" in output else DocbargeError)(
        f"the sandbox's {role} stopped while starting: {cause}. "
        f"See {log}, mend the cause and run `docbarge cluster start --hadoop` again."
    )


def _hand_over(layout: HadoopPaths, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    layout.site.account.give(folder)


def _spawn(layout: HadoopPaths, java: Java, role: Role, *arguments: str) -> subprocess.Popen[bytes]:
    scratch = layout.scratch(role)
    options = [*JVM_OPTIONS, "-Xmx512m", "-XX:+ExitOnOutOfMemoryError", f"-Djava.io.tmpdir={scratch}"]
    variables = daemon_environment(layout, java)
    return layout.daemon(role).spawn(java.program, [*options, role.value, *arguments], variables, scratch)


def _format(layout: HadoopPaths, java: Java) -> None:
    """Make an empty HDFS, aside, so that a folder in the real place is never formatted or half made."""
    data = layout.data(Role.NAMENODE)
    draft = data.with_name(f"{data.name}.new")
    remove(draft)
    _hand_over(layout, draft)
    options = [f"-Ddfs.namenode.name.dir={uri(draft)}", "-format", "-force", "-clusterid", "docbarge"]
    formatter = _spawn(layout, java, Role.NAMENODE, *options)
    try:
        formatter.wait(_FORMAT_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise DocbargeError(
            f"the sandbox's HDFS was not formatted in {_FORMAT_TIMEOUT} seconds. "
            f"See {layout.daemon(Role.NAMENODE).output}, and try again when the machine is less busy."
        ) from None
    if formatter.returncode:
        raise failure(layout, Role.NAMENODE)
    draft.rename(data)

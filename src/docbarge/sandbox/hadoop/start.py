"""Starting the daemons that are not running, and waiting until HDFS and YARN can be used."""

import subprocess
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path

import psutil

from docbarge.errors import DocbargeError
from docbarge.jvm.java import Java, find_java
from docbarge.report import Reporter
from docbarge.sandbox.daemon import ProcessIdentity, error_summary
from docbarge.sandbox.hadoop import commands, configure, daemons, host, install, security
from docbarge.sandbox.hadoop.commands import JVM_OPTIONS
from docbarge.sandbox.hadoop.configure import uri
from docbarge.sandbox.hadoop.daemons import Hadoop, HadoopPaths, HadoopPorts, LastHadoopStart, Role
from docbarge.sandbox.hadoop.health import NotReady, check_hdfs, check_kdc, check_yarn
from docbarge.sandbox.hadoop.host import daemon_environment
from docbarge.sandbox.paths import SandboxPaths, make_traversable, remove
from docbarge.sandbox.ports import free_ports

_TIMEOUT = 180
_PORT_ATTEMPTS = 3

_FORMAT_TIMEOUT = 300


def start_daemons(
    sandbox: SandboxPaths, reporter: Reporter, meanwhile: Callable[[], object] = lambda: None
) -> Hadoop:
    """Starts the daemons that are not running, and waits until HDFS and YARN are ready.

    The caller must hold the sandbox's lock. `meanwhile` is called on each attempt, while the daemons start
    up.
    """
    paths = HadoopPaths(sandbox)
    previous = LastHadoopStart.read(sandbox)
    if previous and not previous.dead(paths):
        return previous.hadoop(paths)
    java = find_java(sandbox.account)
    host.check(paths, java, reporter)
    _install(paths, java, reporter)
    for _ in range(_PORT_ATTEMPTS - 1):
        with suppress(PortTaken):
            return _attempt(paths, java, previous, reporter, meanwhile)
        # The daemons that are still running use the old ports, so all must be restarted.
        daemons.stop(sandbox)
    return _attempt(paths, java, previous, reporter, meanwhile)


def _install(paths: HadoopPaths, java: Java, reporter: Reporter) -> None:
    # Daemons without a state file are left over from a killed start, or from a deleted data folder.
    if not (LastHadoopStart.read(paths.sandbox) and install.installation(paths).is_current()):
        daemons.stop(paths.sandbox, grace=5)
    paths.sandbox.prepare(reporter)
    make_traversable(paths.folder)
    if not install.installation(paths).is_current():
        install.install(paths, java, reporter)
    commands.write(paths, java)
    host.link_python(paths)


def _attempt(
    paths: HadoopPaths,
    java: Java,
    previous: LastHadoopStart | None,
    reporter: Reporter,
    meanwhile: Callable[[], object],
) -> Hadoop:
    roles = previous.dead(paths) if previous else list(Role)
    processes = dict(previous.processes) if previous else {}
    daemons.stop(paths.sandbox, roles, grace=5)
    for role in roles if previous else ():
        processes[str(role)].await_exit()
    ports = previous.ports if previous and len(roles) < len(Role) else _choose_ports(previous)
    if len(roles) == len(Role):
        security.write_secrets(paths)
    configure.write(paths, ports)
    since = time.time() if Role.NODEMANAGER in roles else 0.0
    try:
        with reporter.step("Starting Hadoop"):
            for role in reversed(roles):
                if role is Role.KDC:  # the others log in as they start
                    arguments = security.REALM, str(ports.kdc), str(paths.keytab)
                    processes[str(role)] = launch(paths, java, role, *arguments)
                    _await(paths, {str(role): processes[str(role)]}, lambda: check_kdc(ports.kdc))
                else:
                    processes[str(role)] = launch(paths, java, role)
        meanwhile()
        principal = f"{security.caller()}@{security.REALM}"
        started = LastHadoopStart(processes, ports, install.VERSION, str(java.home), principal)
        with reporter.step("Waiting for HDFS and YARN"):
            _await(paths, processes, lambda: check_hdfs(started.hadoop(paths)))
            _await(paths, processes, lambda: check_yarn(started.hadoop(paths), since))
        started.write(paths.sandbox)
    except BaseException:
        # There is no grace period, so that Ctrl-C returns at once. HDFS recovers from its journal.
        daemons.stop(paths.sandbox, roles, grace=0)
        raise
    with reporter.step("Preparing Hadoop's commands"):
        commands.archive_classes(paths, java)
    return started.hadoop(paths)


def _choose_ports(previous: LastHadoopStart | None) -> HadoopPorts:
    return HadoopPorts(
        *free_ports(astuple(previous.ports) if previous else [None] * len(fields(HadoopPorts)))
    )


def _await(paths: HadoopPaths, processes: Mapping[str, ProcessIdentity], check: Callable[[], None]) -> None:
    deadline = time.monotonic() + _TIMEOUT
    # `Daemon.is_running` is not used here: it reads command lines, and a starting process briefly has none.
    while not (
        dead := [role for role in Role if str(role) in processes and not processes[str(role)].is_alive()]
    ):
        try:
            return check()
        except NotReady as reason:
            if time.monotonic() > deadline:
                raise DocbargeError(
                    f"the sandbox's Hadoop did not start in {_TIMEOUT} seconds: {reason}. "
                    f"See {paths.folder}/*/start.log, and check the free space there."
                ) from None
        time.sleep(0.1)
    raise failure(paths, dead[-1])


class PortTaken(DocbargeError):
    """Another program holds a port that a daemon was given."""


def launch(paths: HadoopPaths, java: Java, role: Role, *arguments: str) -> ProcessIdentity:
    """Start a daemon, and return without waiting for it to listen."""
    make_traversable(paths.daemon(role).folder)
    remove(paths.scratch(role))
    _hand_over(paths, paths.scratch(role))
    if role is Role.NAMENODE and not paths.data(role).exists():
        _format(paths, java)
    elif role is Role.DATANODE:
        _hand_over(paths, paths.data(role))
    elif role is Role.NODEMANAGER:
        _hand_over(paths, paths.container_logs)
    with warnings.catch_warnings(action="ignore", category=ResourceWarning):  # it is meant to outlive us
        return ProcessIdentity.of(psutil.Process(_spawn(paths, java, role, *arguments).pid))


def failure(paths: HadoopPaths, role: Role) -> DocbargeError:
    """Returns an error that explains why a daemon exited before it was ready."""
    log = paths.daemon(role).output
    output = log.read_text(encoding="utf-8", errors="replace")
    last_error = max(output.rfind(" ERROR "), output.rfind(" FATAL "))
    if last_error < 0 and " INFO " in output and "SHUTDOWN_MSG" not in output:
        cause = "it was killed, perhaps for lack of memory"
    else:
        cause = error_summary(output[max(last_error, 0) :]) or "it printed nothing"
    return (PortTaken if "BindException" in output else DocbargeError)(
        f"the sandbox's {role} stopped while starting: {cause}. "
        f"See {log}, fix the cause and run `docbarge cluster start --hadoop` again."
    )


def _hand_over(paths: HadoopPaths, folder: Path) -> None:
    folder.mkdir(mode=0o700, exist_ok=True)
    paths.sandbox.account.chown(folder)


def _spawn(paths: HadoopPaths, java: Java, role: Role, *arguments: str) -> subprocess.Popen[bytes]:
    scratch = paths.scratch(role)
    options = [*JVM_OPTIONS, "-Xmx512m", "-XX:+ExitOnOutOfMemoryError", f"-Djava.io.tmpdir={scratch}"]
    options += [f"-javaagent:{paths.own_jar}"] if role is Role.NODEMANAGER else []
    variables = daemon_environment(paths, java)
    return paths.daemon(role).spawn(java.program, [*options, role.value, *arguments], variables, scratch)


def _format(paths: HadoopPaths, java: Java) -> None:
    """Formats an empty HDFS in a separate folder, and then moves it into place.

    This way the real folder is never reformatted or left half written.
    """
    data = paths.data(Role.NAMENODE)
    draft = data.with_name(f"{data.name}.new")
    remove(draft)
    _hand_over(paths, draft)
    options = [f"-Ddfs.namenode.name.dir={uri(draft)}", "-format", "-force", "-clusterid", "docbarge"]
    formatter = _spawn(paths, java, Role.NAMENODE, *options)
    try:
        formatter.wait(_FORMAT_TIMEOUT)
    except subprocess.TimeoutExpired:
        raise DocbargeError(
            f"the sandbox's HDFS was not formatted in {_FORMAT_TIMEOUT} seconds. "
            f"See {paths.daemon(Role.NAMENODE).output}, and try again when the machine is less busy."
        ) from None
    if formatter.returncode:
        raise failure(paths, Role.NAMENODE)
    draft.rename(data)

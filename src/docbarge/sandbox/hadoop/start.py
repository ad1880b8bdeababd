"""Starting the daemons that are not running, and waiting until HDFS and YARN can be used."""

import json
import pwd
import subprocess
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, fields
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil
import requests

from docbarge.errors import DocbargeError
from docbarge.jvm.account import CALLER
from docbarge.jvm.java import Java, find_java
from docbarge.report import Reporter
from docbarge.sandbox.daemon import ProcessIdentity, error_summary
from docbarge.sandbox.hadoop import commands, configure, daemons, host, install
from docbarge.sandbox.hadoop.commands import JVM_OPTIONS
from docbarge.sandbox.hadoop.configure import SHARED_FOLDERS, uri
from docbarge.sandbox.hadoop.daemons import SUPERUSER, Hadoop, HadoopPaths, HadoopPorts, LastHadoopStart, Role
from docbarge.sandbox.hadoop.host import daemon_environment
from docbarge.sandbox.paths import SandboxPaths, make_traversable, remove
from docbarge.sandbox.ports import free_ports

_TIMEOUT = 180
_PORT_ATTEMPTS = 3

_FORMAT_TIMEOUT = 300

_PROBE = "/tmp/.docbarge-probe"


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
    configure.write(paths, ports)
    since = time.time() if Role.NODEMANAGER in roles else 0.0
    try:
        with reporter.step("Starting Hadoop"):
            for role in reversed(roles):
                processes[str(role)] = launch(paths, java, role)
        meanwhile()
        started = LastHadoopStart(processes, ports, install.VERSION, str(java.home))
        with reporter.step("Waiting for HDFS and YARN"):
            _await(paths, started, check_hdfs)
            _await(paths, started, lambda hadoop: check_yarn(hadoop, since))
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


def _await(paths: HadoopPaths, started: LastHadoopStart, check: Callable[[Hadoop], None]) -> None:
    deadline = time.monotonic() + _TIMEOUT
    # `started.dead` is not used here: it reads command lines, and a starting process briefly has none.
    while not (dead := [role for role in Role if not started.processes[str(role)].is_alive()]):
        try:
            return check(started.hadoop(paths))
        except NotReady as reason:
            if time.monotonic() > deadline:
                raise DocbargeError(
                    f"the sandbox's Hadoop did not start in {_TIMEOUT} seconds: {reason}. "
                    f"See {paths.folder}/*/start.log, and check the free space there."
                ) from None
        time.sleep(0.2)
    raise failure(paths, dead[-1])


class PortTaken(DocbargeError):
    """Another program holds a port that a daemon was given."""


def launch(paths: HadoopPaths, java: Java, role: Role) -> ProcessIdentity:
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
        return ProcessIdentity.of(psutil.Process(_spawn(paths, java, role).pid))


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


class NotReady(Exception):
    """HDFS or YARN is not ready yet. The message says what is missing."""


def check_hdfs(hadoop: Hadoop) -> None:
    """Raises NotReady until existing files can be read and new ones written. Creates the standard folders."""
    query = {"qry": "Hadoop:service=NameNode,name=NameNodeInfo"}
    beans = _request("GET", f"{hadoop.webhdfs_url}/jmx", query).get("beans") or [{}]
    datanodes = json.loads(beans[0].get("LiveNodes") or "{}").values()
    if not any(datanode["lastBlockReport"] >= 0 for datanode in datanodes):
        raise NotReady("no datanode has reported to the namenode")
    for folder in SHARED_FOLDERS:
        _webhdfs(hadoop, "PUT", folder, op="MKDIRS")
        _webhdfs(hadoop, "PUT", folder, op="SETPERMISSION", permission="1777")
    with suppress(KeyError):
        user = pwd.getpwuid(CALLER.uid).pw_name
        _webhdfs(hadoop, "PUT", f"/user/{user}", op="MKDIRS")
        _webhdfs(hadoop, "PUT", f"/user/{user}", op="SETOWNER", owner=user)
    # Write a test file, because the namenode lists a dead datanode as live for minutes.
    _webhdfs(hadoop, "PUT", _PROBE, b"probe", op="CREATE", overwrite="true")
    _webhdfs(hadoop, "DELETE", _PROBE, op="DELETE")


def check_yarn(hadoop: Hadoop, since: float) -> None:
    """Raises NotReady until a NodeManager is live.

    A dead NodeManager stays listed, so only one that has reported its health after the time `since` counts.
    """
    nodes = (_request("GET", f"{hadoop.yarn_url}/ws/v1/cluster/nodes", {}).get("nodes") or {}).get("node", [])
    if not any(node["state"] == "RUNNING" and node["lastHealthUpdate"] >= since * 1000 for node in nodes):
        reports = [node["healthReport"] for node in nodes if node["healthReport"]]
        raise NotReady(": ".join(["no NodeManager is live", *reports]))


def _webhdfs(hadoop: Hadoop, method: str, path: str, body: bytes = b"", **query: str) -> None:
    _request(method, f"{hadoop.webhdfs_url}/webhdfs/v1{quote(path)}", query | {"user.name": SUPERUSER}, body)


def _request(method: str, url: str, query: dict[str, str], body: bytes = b"") -> dict[str, Any]:
    with requests.Session() as session:
        session.trust_env = False  # no proxy, no .netrc
        try:
            response = session.request(method, url, params=query, data=body, timeout=(2, 15))
            answer: dict[str, Any] = response.json() if response.content else {}
        except requests.RequestException as error:
            raise NotReady(f"{url} does not answer") from error
    if not response.ok:
        said = answer.get("RemoteException", {}).get("message") or response.reason
        raise NotReady(f"{url} says: {said.splitlines()[0].rstrip('.')}")
    return answer

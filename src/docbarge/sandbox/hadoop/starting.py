"""Starting those of Hadoop's daemons that are not running."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, fields

from docbarge.errors import DocbargeError
from docbarge.jvm.java import Java, find_java
from docbarge.report import Reporter
from docbarge.sandbox.hadoop import commands, configure, health, host, launch, obtain, stopping
from docbarge.sandbox.hadoop.layout import HadoopPaths, Role
from docbarge.sandbox.hadoop.record import Hadoop, HadoopPorts, LastHadoopStart
from docbarge.sandbox.ports import free_ports
from docbarge.sandbox.site import SandboxPaths, make_passable

_TIMEOUT = 180
_PORT_ATTEMPTS = 3


def start(site: SandboxPaths, reporter: Reporter, meanwhile: Callable[[], object] = lambda: None) -> Hadoop:
    """The caller holds the sandbox's lock. `meanwhile` is called whenever daemons are warming up."""
    layout = HadoopPaths(site)
    previous = LastHadoopStart.read(site)
    if previous and not previous.dead(layout):
        return previous.hadoop(layout)
    java = find_java(site.account)
    host.check(layout, java, reporter)
    _install(layout, java, reporter)
    for _ in range(_PORT_ATTEMPTS - 1):
        with suppress(launch.PortTaken):
            return _attempt(layout, java, previous, reporter, meanwhile)
        # The survivors know the old ports, so all must start again.
        stopping.stop(site)
    return _attempt(layout, java, previous, reporter, meanwhile)


def _install(layout: HadoopPaths, java: Java, reporter: Reporter) -> None:
    # Daemons with no record are those of a start that was killed, or of a data folder that was deleted.
    if not (LastHadoopStart.read(layout.site) and obtain.installation(layout).is_current()):
        stopping.stop(layout.site, grace=5)
    layout.site.prepare(reporter)
    make_passable(layout.folder)
    if not obtain.installation(layout).is_current():
        obtain.install(layout, java, reporter)
    commands.write(layout, java)
    host.link_python(layout)


def _attempt(
    layout: HadoopPaths,
    java: Java,
    previous: LastHadoopStart | None,
    reporter: Reporter,
    meanwhile: Callable[[], object],
) -> Hadoop:
    roles = previous.dead(layout) if previous else list(Role)
    processes = dict(previous.processes) if previous else {}
    stopping.stop(layout.site, roles, grace=5)
    for role in roles if previous else ():
        processes[str(role)].await_exit()
    ports = previous.ports if previous and len(roles) < len(Role) else _choose_ports(previous)
    configure.write(layout, ports)
    since = time.time() if Role.NODEMANAGER in roles else 0.0
    try:
        with reporter.step("Starting Hadoop"):
            for role in reversed(roles):
                processes[str(role)] = launch.launch(layout, java, role)
        meanwhile()
        started = LastHadoopStart(processes, ports, obtain.VERSION, str(java.home))
        with reporter.step("Waiting for HDFS and YARN"):
            _await(layout, started, health.check_hdfs)
            _await(layout, started, lambda hadoop: health.check_yarn(hadoop, since))
        started.write(layout.site)
    except BaseException:
        # No grace, so that Ctrl-C returns at once. HDFS recovers from its journal.
        stopping.stop(layout.site, roles, grace=0)
        raise
    with reporter.step("Preparing Hadoop's commands"):
        commands.archive_classes(layout, java)
    return started.hadoop(layout)


def _choose_ports(previous: LastHadoopStart | None) -> HadoopPorts:
    return HadoopPorts(
        *free_ports(astuple(previous.ports) if previous else [None] * len(fields(HadoopPorts)))
    )


def _await(layout: HadoopPaths, started: LastHadoopStart, check: Callable[[Hadoop], None]) -> None:
    deadline = time.monotonic() + _TIMEOUT
    # Not `started.dead`, which reads command lines: a process has none for a moment as it starts.
    while not (dead := [role for role in Role if not started.processes[str(role)].is_alive()]):
        try:
            return check(started.hadoop(layout))
        except health.NotReady as reason:
            if time.monotonic() > deadline:
                raise DocbargeError(
                    f"the sandbox's Hadoop did not start in {_TIMEOUT} seconds: {reason}. "
                    f"See {layout.folder}/*/start.log, and check the free space there."
                ) from None
        time.sleep(0.2)
    raise launch.failure(layout, dead[-1])

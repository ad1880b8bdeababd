import signal
import subprocess
from dataclasses import replace

import psutil
import pytest

from docbarge.jvm.account import CALLER
from docbarge.sandbox.daemon import Daemon, ProcessIdentity


@pytest.fixture
def daemon(tmp_path):
    return Daemon(tmp_path, CALLER)


@pytest.fixture
def run():
    """Starts a shell that waits, under any program name and with any argument."""
    processes = []

    def run(name, argument, first=":"):
        process = subprocess.Popen(
            [name, "-c", f"{first}; echo; read line", argument],
            executable="/bin/sh",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        processes.append(process)
        process.stdout.readline()
        return process

    yield run
    for process in processes:
        process.communicate()


def identity(process):
    return ProcessIdentity.of(psutil.Process(process.pid))


def test_stop_sends_term_and_takes_a_zombie_for_stopped(daemon, run):
    process = run("java", daemon.marker)
    known = identity(process)
    assert daemon.is_running(known)
    assert daemon.stop()
    assert not daemon.is_running(known)
    assert process.poll() == -signal.SIGTERM


def test_a_daemon_that_ignores_term_is_killed(daemon, run):
    process = run("java", daemon.marker, first="trap '' TERM")
    assert daemon.stop(grace=0.1)
    assert process.poll() == -signal.SIGKILL


def test_other_processes_are_neither_recognised_nor_signalled(daemon, run, tmp_path):
    others = [
        run("java", "-Dsomething=else"),
        run("java", Daemon(tmp_path / "other", CALLER).marker),
        run("grep", daemon.marker),
    ]
    assert not any(daemon.is_running(identity(process)) for process in others)
    assert not daemon.stop()
    assert [process.poll() for process in others] == [None] * 3


def test_another_users_process_is_not_signalled(daemon, run):
    process = run("java", daemon.marker)
    assert not replace(daemon, account=replace(CALLER, uid=CALLER.uid + 1)).stop()
    assert process.poll() is None


def test_a_reused_pid_is_told_apart_by_its_start_time(daemon, run):
    current = identity(run("java", daemon.marker))
    assert not daemon.is_running(replace(current, started=current.started - 60))

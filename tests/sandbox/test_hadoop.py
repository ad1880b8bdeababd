"""What needs no daemon. tests/integration/test_sandbox_hadoop.py has the rest."""

import os
import sys
from pathlib import Path

import pytest

from docbarge.errors import UsageError
from docbarge.jvm.account import CALLER
from docbarge.jvm.java import Java
from docbarge.report import SILENT, Reporter
from docbarge.sandbox import cluster, ports
from docbarge.sandbox.hadoop import configure, host, start
from docbarge.sandbox.hadoop.daemons import HadoopPaths, HadoopPorts, Role
from docbarge.sandbox.paths import SandboxPaths

JAVA = Java(Path("/opt/java"), 17)


@pytest.fixture
def layout(tmp_path):
    layout = HadoopPaths(SandboxPaths(tmp_path, CALLER))
    layout.daemon(Role.NAMENODE).folder.mkdir(parents=True)
    return layout


@pytest.mark.parametrize("content", [b"", b"[]", b'{"processes": {}}', b'{"processes": 1}'])
def test_a_damaged_record_counts_as_none(tmp_path, content):
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox" / "hadoop.json").write_bytes(content)
    assert cluster.running_hadoop(tmp_path) is None


@pytest.mark.parametrize("odd", [" ", ",", "$", "["])
def test_a_path_that_yarn_would_misread_is_refused(odd):
    with pytest.raises(UsageError, match="Set DOCBARGE_HOME") as refusal:
        host.check(HadoopPaths(SandboxPaths(Path(f"/home/a{odd}b"), CALLER)), JAVA, SILENT)
    assert f"takes no '{odd}'" in str(refusal.value)


def test_the_datanodes_folder_is_not_percent_encoded(tmp_path):
    layout = HadoopPaths(SandboxPaths(tmp_path / "dätä@home", CALLER))
    layout.folder.mkdir(parents=True)
    configure.write(layout, HadoopPorts(*range(8)))
    assert f"file://{layout.data(Role.DATANODE)}<" in (layout.conf / "hdfs-site.xml").read_text("utf-8")


def test_missing_programs_are_named(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(host, "_SYSTEM_PATH", str(tmp_path))
    with pytest.raises(UsageError, match="needs bash"):
        host.check(layout, JAVA, SILENT)
    (tmp_path / "bash").touch(0o755)
    reporter, heard = Reporter(), []
    reporter.problem = heard.append
    host.check(layout, JAVA, reporter)
    assert [message.split()[0] for message in heard] == ["kill", "setsid"]


def test_containers_get_the_base_python_only_if_it_runs(layout, tmp_path, monkeypatch):
    host.link_python(layout)
    assert (layout.python / "python3").is_relative_to(
        host.daemon_environment(layout, JAVA)["PATH"].split(":")[0]
    )
    assert (layout.python / "python3").samefile(sys._base_executable)
    (tmp_path / "python").touch(0o644)
    monkeypatch.setattr(sys, "_base_executable", str(tmp_path / "python"))
    host.link_python(layout)
    assert not os.listdir(layout.python)


@pytest.mark.parametrize(
    ("log", "cause", "retried"),
    [
        ("1 INFO up\n2 ERROR no\njava.net.BindException: Port in use\n\tat a.B", "Port in use", True),
        (
            "1 INFO up\na.OldException: harmless\n2 ERROR no\na.IOException: gone",
            ": IOException: gone",
            False,
        ),
        ("1 INFO up\n", "it was killed", False),
        ("Could not reserve enough space\n", "Could not reserve", False),
    ],
)
def test_a_failed_start_is_explained_from_the_log(layout, log, cause, retried):
    layout.daemon(Role.NAMENODE).output.write_text(log)
    failure = start.failure(layout, Role.NAMENODE)
    assert cause in str(failure)
    assert "harmless" not in str(failure)
    assert isinstance(failure, start.PortTaken) == retried


def test_no_port_is_given_twice():
    port = ports.free_port()
    first, second = ports.free_ports([port, port])
    assert first == port != second

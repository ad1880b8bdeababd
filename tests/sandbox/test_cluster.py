"""What needs no node. tests/integration/test_sandbox.py has the rest."""

import os
import subprocess
import sys

import psutil
import pytest

from docbarge.errors import DocbargeError, UsageError
from docbarge.jvm.account import create_unprivileged
from docbarge.report import SILENT
from docbarge.sandbox import cluster, paths
from docbarge.sandbox.daemon import ProcessIdentity
from docbarge.sandbox.elasticsearch.nodes import LastStart

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def test_asking_and_stopping_create_no_data_folder(tmp_path):
    assert cluster.running(tmp_path / "home") is None
    assert not cluster.stop(tmp_path / "home", purge=True)
    assert not (tmp_path / "home").exists()


def test_a_record_that_names_another_process_is_stale(tmp_path):
    (tmp_path / "sandbox").mkdir()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, **create_unprivileged().popen_options()) as other:
        record = LastStart(ProcessIdentity.of(psutil.Process(other.pid)), "http://127.0.0.1:1", 1, "8")
        record.write(tmp_path / "sandbox" / "elasticsearch.json")
        assert cluster.running(tmp_path) is None
        assert not cluster.stop(tmp_path)
        assert other.poll() is None


@pytest.mark.parametrize("content", [b"", b"\xff{", b"[]", b'{"process": {"pid": "x"}}'])
def test_a_damaged_record_counts_as_none(tmp_path, content):
    (tmp_path / "sandbox").mkdir()
    (tmp_path / "sandbox" / "elasticsearch.json").write_bytes(content)
    assert cluster.running(tmp_path) is None


def test_a_data_folder_that_is_a_file_is_named(tmp_path):
    (tmp_path / "home").touch()
    with pytest.raises(DocbargeError, match=r"cannot use the sandbox of .*DOCBARGE_HOME"):
        cluster.start(tmp_path / "home")


@as_root
def test_another_users_sandbox_is_left_alone(tmp_path):
    (tmp_path / "sandbox").mkdir()
    create_unprivileged().chown(tmp_path / "sandbox")
    with pytest.raises(UsageError, match="belongs to another user"):
        cluster.stop(tmp_path, purge=True)


@as_root
@pytest.mark.parametrize(
    "fault", [lambda folder: folder.chmod(0o777), lambda folder: create_unprivileged().chown(folder)]
)
def test_a_system_folder_that_others_can_change_is_refused(tmp_path, monkeypatch, fault):
    monkeypatch.setattr(paths, "SYSTEM_FOLDER", paths.make_traversable(tmp_path / "system"))
    fault(tmp_path / "system")
    with pytest.raises(UsageError, match="only root to change it"):
        paths.SandboxPaths.of(tmp_path / "home").prepare(SILENT)


def test_importing_loads_nothing_that_only_a_start_needs():
    code = "import sys, docbarge.sandbox.cluster; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"requests", "bcrypt", "filelock"} & set(loaded)

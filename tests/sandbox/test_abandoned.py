"""Root's sandbox keeps its indices outside the data folder, so they can outlast it."""

import json
import os
import shutil
import subprocess

import pytest
from click.testing import CliRunner

from docbarge.cli.verbs.cluster import command
from docbarge.errors import UsageError
from docbarge.jvm.account import create_unprivileged
from docbarge.report import SILENT
from docbarge.sandbox import cluster, paths

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def make(tmp_path, monkeypatch):
    """Makes the files of a sandbox, in a system folder of this test's own."""
    monkeypatch.setattr(paths, "SYSTEM_FOLDER", tmp_path / "system")
    create_unprivileged()

    def make(name):
        (sandbox := paths.SandboxPaths.of(tmp_path / name)).prepare(SILENT)
        (sandbox.files / "elasticsearch/data").mkdir(parents=True)
        return sandbox

    return make


def said(*arguments):
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


@pytest.mark.parametrize("verb", [["status"], ["stop", "--purge"], ["start"]], ids=" ".join)
def test_a_sandbox_whose_data_folder_is_gone_is_named_and_kept(make, monkeypatch, verb):
    monkeypatch.setattr(cluster, "start", lambda **_: None)  # a node would take seconds
    gone, _ = make("gone"), make("living")
    shutil.rmtree(gone.home)
    (line,) = said(*verb).stderr.splitlines()
    assert all(part in line for part in (f"{gone.files} ", f"{gone.home} ", f"discard {gone.files.name}`"))
    listed = json.loads(said(*verb, "--json").stdout)["abandoned"]
    assert listed == [{"name": gone.files.name, "folder": str(gone.files), "home": str(gone.home)}]
    assert (gone.files / "elasticsearch/data").exists()


def test_a_data_folder_that_comes_back_has_its_sandbox_again(make, tmp_path):
    sandbox = make("home")
    away = sandbox.home.rename(tmp_path / "away")
    assert len(cluster.abandoned()) == 1
    away.rename(sandbox.home)
    assert cluster.abandoned() == []
    for name in sandbox.files.name, "..", "":
        with pytest.raises(UsageError, match="no abandoned sandbox"):
            cluster.discard(name)
    assert (sandbox.files / "elasticsearch/data").exists()


def test_discarding_stops_that_sandbox_and_deletes_no_other(make):
    gone, other = make("gone"), make("other")
    node = ["java", "-c", "echo; read line", gone.daemon("elasticsearch").marker]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(node, executable="/bin/sh", **pipes, **gone.account.popen_options()) as running:
        running.stdout.readline()
        shutil.rmtree(gone.home)
        shutil.rmtree(other.home)
        assert said("discard", gone.files.name).exit_code == 0
        assert running.poll() is not None
    assert (list(paths.SYSTEM_FOLDER.iterdir()), gone.home.exists()) == ([other.files], False)


def test_what_a_new_data_folder_set_aside_can_be_discarded_alone(make):
    shutil.rmtree(make("home").home)
    new = make("home")
    (old,) = cluster.abandoned()
    cluster.discard(old.name)
    assert (list(paths.SYSTEM_FOLDER.iterdir()), new.state.exists()) == ([new.files], True)


def test_a_deletion_that_was_interrupted_can_be_finished(make):
    sandbox = make("home")
    shutil.rmtree(sandbox.home)
    for name in "id", "home", "account":
        (sandbox.files / name).unlink()
    assert f"discard {sandbox.files.name}`" in said("status").stderr
    cluster.discard(sandbox.files.name)
    assert not sandbox.files.exists()

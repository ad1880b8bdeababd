"""A temporary folder that holds documents' text does not outlast the next run."""

import errno
import fcntl
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager

import pytest

from docbarge.scratch import scratch_folder
from tests.running import wait_for

USES = {
    "piped records": "from docbarge.index.inputs import _spooled\nuse = _spooled(io.BytesIO(b'text'), '-')",
    "a download": "from docbarge.originals.unpack import Isolated, WantedMembers, unpacked\n"
    "use = unpacked(Isolated(), open(os.devnull, 'rb'), WantedMembers('a', []))",
    "a folder": "from docbarge.scratch import scratch_folder\nuse = scratch_folder()",
}


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return tmp_path


@contextmanager
def killed_afterwards(use):
    code = f"import io, os\n{USES[use]}\nwith use: print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        try:
            assert run.stdout.readline()
            yield
        finally:
            run.kill()


def left_after_another_run(folder):
    with scratch_folder():
        pass
    return list(folder.iterdir())


@pytest.mark.parametrize("use", ["piped records", "a download"])
def test_a_killed_runs_files_are_removed_and_a_living_runs_are_kept(temporary, use):
    with killed_afterwards(use):
        assert left_after_another_run(temporary)
    assert left_after_another_run(temporary) == []


def test_another_machines_folder_is_kept_since_its_lock_may_not_show_here(temporary, monkeypatch):
    with killed_afterwards("a folder"):
        monkeypatch.setattr(socket, "gethostname", lambda: "another")
    assert left_after_another_run(temporary)


def test_a_folder_that_could_not_be_locked_is_not_taken_for_a_dead_runs(temporary, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    flock = fcntl.flock
    monkeypatch.setattr(fcntl, "flock", refuse)
    with scratch_folder() as folder:
        monkeypatch.setattr(fcntl, "flock", flock)
        assert left_after_another_run(temporary) == [folder]
    assert not folder.exists()


def test_a_folders_date_shows_when_its_run_last_lived(temporary):
    with scratch_folder() as folder:
        os.utime(folder, (0, 0))
        wait_for(lambda: folder.stat().st_mtime)

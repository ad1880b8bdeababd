"""What network shares and file servers do. No SMB server can be mounted here, so its answers are played."""

import errno
import fcntl
import os
import shutil
import signal
import subprocess
import sys

import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from tests.making import read_records, write_pdf
from tests.reading import read
from tests.running import Listening


def refuse(monkeypatch, name, calls, code=errno.ENOENT, times=10**6):
    """The calls fail for this name and all below it, while its folder goes on listing it."""
    left = iter(range(times))

    def refusing(real):
        def call(path, *more, **options):
            if name in str(path).split("/") and next(left, None) is not None:
                raise OSError(code, os.strerror(code), path)
            return real(path, *more, **options)

        return call

    for call in calls:
        monkeypatch.setattr(os, call, refusing(getattr(os, call)))


@pytest.mark.parametrize(("dead", "kept"), [("dfs", 2), ("a.pdf", 1), ("target", 1)])
def test_what_is_listed_but_not_found_is_unreadable(archive, records, tmp_path, monkeypatch, dead, kept):
    for name in ("dfs/a.pdf", "dfs/deep/b.pdf", "c.pdf", "../target/d.pdf"):
        write_pdf(archive / name)
    (archive / "link").symlink_to(tmp_path / "target")
    extract(archive, records, settings=Settings(follow_links=True))
    with monkeypatch.context() as patch:
        refuse(patch, dead, ["scandir", "listdir", "lstat", "stat"])
        summary = extract(archive, records, reporter=(reporter := Listening()))
    assert (summary.removed, summary.kept, summary.clean()) == (0, kept, False)
    assert "its folder lists it, but it cannot be opened" in reporter.problems[0]
    assert len(read_records(records)) == 4


def test_a_folder_that_is_deleted_during_the_walk_is_gone(archive, records, monkeypatch):
    for name in ("old/a.pdf", "b.pdf"):
        write_pdf(archive / name)
    extract(archive, records)
    scandir = os.scandir

    def deleting(path):
        if path == str(archive / "old") and os.path.exists(path):
            (archive / "old").rename(archive.with_name("bin"))
        return scandir(path)

    monkeypatch.setattr(os, "scandir", deleting)
    summary = extract(archive, records)
    assert (summary.removed, summary.clean()) == (1, True)


@pytest.mark.parametrize("dead", ["dfs", "a.pdf"])
def test_a_file_that_stops_opening_after_the_walk_is_unreadable(archive, monkeypatch, dead):
    path = write_pdf(archive / "dfs/a.pdf")
    refuse(monkeypatch, dead, ["open", "listdir"])
    assert read(path).meta["error"].startswith("unreadable: its folder lists it")


def test_a_failed_lstat_gives_no_false_size_or_date(archive, records, monkeypatch):
    write_pdf(archive / "b.pdf")
    size = write_pdf(archive / "a.pdf").stat().st_size
    with monkeypatch.context() as patch:
        refuse(patch, "a.pdf", ["lstat"], errno.EIO)
        assert extract(archive, records).unreachable == 1
    assert list(read_records(records)) == ["b.pdf"]
    shutil.rmtree(records)
    refuse(monkeypatch, "a.pdf", ["lstat"], errno.ESTALE, times=1)
    extract(archive, records)
    assert read_records(records)["a.pdf"].meta["size"] == size


@pytest.mark.parametrize("name", ["#recycle", "#snapshot", "@eaDir", "~snapshot", "DfsrPrivate", "@Recycle"])
def test_a_file_servers_own_folders_are_left_out(archive, records, name):
    write_pdf(archive / name / "deleted.pdf")
    write_pdf(archive / "a.pdf")
    assert extract(archive, records).left_out == {"hidden folder": 1}


HOLD_LEASE = """
import fcntl, os, signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGIO])
fcntl.fcntl(os.open(sys.argv[1], os.O_RDWR), fcntl.F_SETLEASE, fcntl.F_WRLCK)
print(flush=True)
signal.sigwait([signal.SIGIO])
"""


@pytest.mark.skipif(not hasattr(fcntl, "F_SETLEASE"), reason="only Linux has leases")
def test_a_file_under_a_lease_is_read_once_the_lease_is_given_up(archive):
    path = write_pdf(archive / "a.pdf", "tide tables")
    with subprocess.Popen([sys.executable, "-c", HOLD_LEASE, path], stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline()
            assert read(path).text == "tide tables"
        finally:
            holder.send_signal(signal.SIGKILL)


def test_letter_case_does_not_make_a_second_archive(caseless, records):
    listed, typed = caseless
    for name in ("a.pdf", "hr/b.pdf"):
        write_pdf(listed / name)
    extract(typed, records, settings=Settings(exclude=[f"{typed}/hr"]))
    assert extract(listed, records).unchanged == 1
    assert [record.path for record in read_records(records).values()] == [f"{listed}/a.pdf"]

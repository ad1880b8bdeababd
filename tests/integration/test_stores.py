"""The conformance suite for stores: the same tests on a disk, in HDFS and on both S3 servers."""

import io
import itertools
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

import pytest

from docbarge.errors import DocbargeError
from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.folder import writer
from docbarge.folder.layout import RecordFolder
from docbarge.index.inputs import open_input
from docbarge.model.records import decode
from docbarge.storage.places import open_store
from docbarge.storage.store import Entry
from tests import s3
from tests.crashing import Crash

ODD_NAMES = ["a b", "k=v", "100%", "%41", "a+b", "x#y", "a?b&c;d", "{x}[1]*~", "Grüße 😀", "Gru\u0308n"]
STORES = [
    "disk",
    pytest.param("hadoop", marks=pytest.mark.xdist_group("hadoop")),
    *(pytest.param(kind, marks=pytest.mark.matrix) for kind in s3.KINDS),
]


@pytest.fixture(params=STORES)
def store(request, tmp_path, index, use_s3):
    if request.param == "hadoop":
        request.getfixturevalue("hadoop")
        place = f"hdfs:///tmp/{index}"
    else:
        place = tmp_path / "place" if request.param == "disk" else use_s3(request.param)
    return open_store(place)


def texts(store):
    """Returns the published texts by name, and fails if a file stands twice."""
    folder = RecordFolder(store)
    found = [decode(line.rstrip(b"\n")) for part in folder.parts() for line in folder.lines(part)]
    assert len({record.path for record in found}) == len(found)
    return {record.meta["name"]: record.text for record in found}


def test_files_are_written_replaced_renamed_and_deleted(store):
    assert (store.entry(), store.listing(), store.read_bytes("a")) == (None, {}, None)
    store.make_private()
    store.write_bytes("in/a", b"old")
    store.write_bytes("in/a", b"newer")
    store.write_bytes("b", b"")
    assert store.listing("in") == {"a": Entry(5, False)}
    assert {name: entry.is_folder for name, entry in store.listing().items()} == {"in": True, "b": False}
    assert (store.entry().is_folder, store.entry("in").is_folder, store.entry("i")) == (True, True, None)
    assert (store.read_bytes("b"), store.entry("b/below-a-file")) == (b"", None)
    store.rename("in/a", "b")
    assert (store.below("b").read_bytes(""), store.below("b").entry()) == (b"newer", Entry(5, False))
    store.delete("b")
    store.delete("b")
    assert (store.entry("b"), store.listing("in")) == (None, {})
    store.write_bytes("in/deep/c", b"1")
    store.remove()
    store.remove()
    assert store.read_bytes("in/deep/c") is None


def test_ranges_end_where_the_file_does(store):
    content = random.Random(0).randbytes(3_000_000)
    store.make_private()
    store.write_bytes("a", content)
    store.write_bytes("empty", b"")
    for offset, length in (
        (0, 1),
        (70_000, 2_000_000),
        (2_999_990, 100),
        (3_000_000, 5),
        (4_000_000, 5),
        (9, 0),
    ):
        assert store.read_range("a", offset, length) == content[offset : offset + length]
    assert (store.read_bytes("a"), store.read_range("empty", 0, 9)) == (content, b"")
    with pytest.raises(FileNotFoundError):
        store.read_range("missing", 0, 1)


def test_an_archive_with_odd_names_is_mirrored_as_it_changes(store, records):
    store.make_private()
    for name in ODD_NAMES:
        store.write_bytes(f"{name}/{name}.txt", f"about {len(name)}".encode())
    assert extract(store.place, records).statuses == {"ok": len(ODD_NAMES)}
    assert extract(store.place, records).unchanged == len(ODD_NAMES)
    store.write_bytes("a b/a b.txt", b"about 9")  # the same size, and perhaps within the same second
    store.delete("k=v/k=v.txt")
    store.rename("%41/%41.txt", "moved.txt")
    summary = extract(store.place, records)
    assert (summary.read, summary.moved, summary.removed) == (1, 1, 2)
    found = texts(open_store(records))
    assert (found["a b.txt"], found["moved.txt"], len(found)) == ("about 9", "about 3", len(ODD_NAMES) - 1)


@contextmanager
def crashing(kind, changes):
    """Dies before a store's nth change. In S3, the second half of a rename is a change too."""
    left = itertools.count(changes, -1)

    def dying(method):
        def change(*arguments):
            if next(left) <= 0:
                raise Crash
            return method(*arguments)

        return change

    with pytest.MonkeyPatch.context() as patch:
        for name in ("write", "rename", "delete"):
            patch.setattr(kind, name, dying(getattr(kind, name)))
        yield


@pytest.mark.matrix
def test_a_crash_at_any_step_of_publishing_loses_and_doubles_nothing(store, archive, monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 700)
    (archive / "kept.txt").write_text("kept")
    for changes in itertools.count():
        old = {"kept.txt": "kept", "edited.txt": f"old {changes}", "gone.txt": "gone"}
        new = {"kept.txt": "kept", "edited.txt": f"new {changes}"}
        for name in ("edited.txt", "gone.txt"):
            (archive / name).write_text(old[name])
        extract(archive, store)
        (archive / "edited.txt").write_text(new["edited.txt"])
        (archive / "gone.txt").unlink()
        try:
            with crashing(type(store), changes):
                extract(archive, store)
            break
        except Crash:
            assert RecordFolder(store).published() is None or texts(store) in (old, new)
        assert extract(archive, store).read == (1 if changes < 2 else 0)
        assert (texts(store), store.listing("_staged")) == (new, {})
        assert len(store.listing("_rows")) == len(RecordFolder(store).published().parts)
    assert changes >= 10


def test_of_writers_that_race_for_the_lock_exactly_one_wins(store):
    store.make_private()
    together = threading.Barrier(2, timeout=60)

    def contend(_):
        with ExitStack() as stack:
            together.wait()
            try:
                stack.enter_context(open_store(store.place).lock())
            except DocbargeError as error:
                assert "another run is writing" in str(error)
                return False
            finally:
                together.wait()
            return True

    with ThreadPoolExecutor(2) as pool:
        assert [sum(pool.map(contend, range(2))) for _ in range(25)] == [1] * 25


def test_the_lock_of_a_run_that_was_killed_here_does_not_block(store):
    store.make_private()
    code = "import os, sys, docbarge.storage.places as p\nwith p.open_store(sys.argv[1]).lock(): os._exit(0)"
    subprocess.run([sys.executable, "-c", code, store.place], check=True, timeout=60)
    with store.lock():
        store.write_bytes("a", b"1")
    assert store.read_bytes("a") == b"1"


@contextmanager
def suspended(kind, changes):
    """Stops a run after it has checked its lock for its nth change. Gives a list with that change."""
    left, late = itertools.count(changes, -1), []

    def stopping(method):
        def change(store, name, *more):
            if (turn := next(left)) > 0:
                return method(store, name, *more)
            if turn == 0:
                if method.__name__ == "write":
                    more = [io.BytesIO(more[0].seek(0) or more[0].read())]
                late.append(partial(method, open_store(store.place), name, *more))
            raise Crash

        return change

    with pytest.MonkeyPatch.context() as patch, suppress(Crash):
        for name in ("write", "rename", "delete"):
            patch.setattr(kind, name, stopping(getattr(kind, name)))
        yield late


@pytest.mark.parametrize("store", ["disk"], indirect=True)  # the others pass too, but take far longer
def test_the_late_change_of_a_run_that_lost_its_lock_undoes_nothing(store, archive):
    """The suspended run removes one file and adds another, and the run that takes over does the opposite."""
    wanted, unwanted = Settings(exclude=["", "secret.txt"]), Settings(exclude=["", "kept.txt"])
    for name in ("kept", "other", "secret"):  # so that each has its own part
        (archive / f"{name}.txt").write_text(name)
        extract(archive, store, settings=wanted)
    for changes in itertools.count():
        with suspended(type(store), changes) as late:
            extract(archive, store, settings=unwanted)
        if not late:
            break
        extract(archive, store, settings=wanted)
        with suppress(DocbargeError, FileNotFoundError):
            late[0]()
        summary = extract(archive, store)
        assert (summary.unchanged, summary.removed) == (2, 0), late
        assert texts(store) == {"kept.txt": "kept", "other.txt": "other"}
        with open_input(store) as published:
            assert (published.damage(), store.listing("_staged")) == ([], {})
    assert changes >= 10

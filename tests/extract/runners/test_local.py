"""Real workers, really killed."""

import signal
import sys
import time
from unittest.mock import Mock

import psutil
import pytest

from docbarge.errors import DocbargeError
from docbarge.extract.run import extract
from docbarge.extract.runners import local
from docbarge.extract.settings.options import Limits
from docbarge.extract.worker import read_file
from docbarge.extract.worker.reuse import ReadingCache
from docbarge.extract.worker.status import WorkerStatus
from docbarge.model.records import decode
from tests.making import read_records, write_heavy_pdf, write_pdf, write_zip
from tests.reading import task_for


def workers():
    return [
        child for child in psutil.Process().children() if "docbarge.extract.worker.main" in child.cmdline()
    ]


def tasks(archive, *names):
    return [task_for(archive / name) for name in names]


@pytest.mark.parametrize(
    ("limits", "cause"),
    [(Limits(workers=1, timeout=1, max_memory=20_000), "timeout"), (Limits(1, max_memory=150), "memory")],
)
def test_a_file_past_a_limit_costs_only_itself(archive, records, limits, cause):
    write_heavy_pdf(archive / "heavy.pdf")
    write_pdf(archive / "light.pdf", "light")
    assert extract(archive, records, limits=limits).statuses == {"ok": 1, "failed": 1}
    found = read_records(records)
    assert found["heavy.pdf"].meta["error"].startswith(cause)
    assert found["light.pdf"].text == "light"
    assert not workers()


def test_a_member_past_a_limit_costs_only_itself(archive, records, tmp_path):
    heavy = write_heavy_pdf(tmp_path / "heavy.pdf").read_bytes()
    inner = write_zip(tmp_path / "inner.zip", {"heavy.pdf": heavy, "b.txt": "second"}).read_bytes()
    write_zip(archive / "a.zip", {"a.txt": "first", "inner.zip": inner, "too.pdf": heavy, "c.txt": "third"})
    limits = Limits(1, max_memory=150, max_attempts=2)
    assert extract(archive, records, limits=limits).statuses == {"ok": 5, "failed": 2}
    found = read_records(records)
    for name in ("a.zip!/inner.zip!/heavy.pdf", "a.zip!/too.pdf"):
        assert found[name].meta["error"].startswith("memory")
    assert sorted(filter(None, (record.text for record in found.values()))) == ["first", "second", "third"]
    assert [extract(archive, records, limits=limits).read for _ in range(2)] == [1, 0]


def test_a_file_that_fails_in_a_batch_costs_its_neighbours_nothing(archive, monkeypatch):
    names = [f"{number}.txt" for number in range(6)]
    for name in names:
        (archive / name).write_text(name)
    write_heavy_pdf(archive / "heavy.pdf")
    monkeypatch.setattr(local, "batches", lambda tasks, _: iter([tasks]))
    outcomes = local.read_files(
        tasks(archive, *names[:3], "heavy.pdf", *names[3:]), Limits(1, max_memory=150)
    )
    statuses = [(one.task.path.rpartition("/")[2], one.row.status) for some in outcomes for one in some]
    assert sorted(statuses) == [*((name, "ok") for name in names), ("heavy.pdf", "failed")]


def test_identical_files_are_read_once_and_each_keeps_its_own_record(archive, monkeypatch):
    for name, words in {"a.pdf": "same", "b.pdf": "SAME", "c.pdf": "same"}.items():
        write_pdf(archive / name, words, pageCompression=0)
    (batch,) = local.batches(tasks(archive, "a.pdf", "b.pdf", "c.pdf"), workers=2)
    monkeypatch.setattr(read_file, "read_document", reader := Mock(wraps=read_file.read_document))
    entries, cache = [], ReadingCache()
    for task in batch:
        read_file.read_file(task, entries.append, WorkerStatus(), cache)
    found = [decode(line) for line, _ in entries]
    assert [(one.title, one.text) for one in found] == [
        ("a.pdf", "same"),
        ("b.pdf", "SAME"),
        ("c.pdf", "same"),
    ]
    assert reader.call_count == 2


def test_a_crash_costs_one_file(archive):
    write_pdf(archive / "light.pdf")
    write_heavy_pdf(archive / "heavy.pdf")
    errors = []
    for outcomes in local.read_files(
        tasks(archive, "light.pdf", "heavy.pdf", "light.pdf"), Limits(workers=1)
    ):
        errors += [outcome.row.error for outcome in outcomes]
        if outcomes and len(errors) == 1:
            workers()[0].send_signal(signal.SIGSEGV)
    assert errors == ["", "crashed: the reader ended with SIGSEGV", ""]


def test_a_jump_of_the_clock_times_nothing_out(archive, monkeypatch):
    write_pdf(archive / "light.pdf")
    write_heavy_pdf(archive / "heavy.pdf")
    batches = local.read_files(tasks(archive, "light.pdf", "heavy.pdf"), Limits(1, 600, 20_000))
    assert next(filter(None, batches))[0].row.status == "ok"
    assert next(batches) == []
    clock = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 86_400)
    assert [next(batches) for _ in range(3)] == [[], [], []]
    batches.close()
    assert not workers()


def test_a_worker_that_cannot_start_stops_the_run_and_blames_no_file(archive, records, tmp_path, monkeypatch):
    write_pdf(archive / "a.pdf")
    (tmp_path / "pypdfium2.py").write_text("raise ImportError('libpdfium is missing')")
    monkeypatch.setattr(sys, "path", [str(tmp_path), *sys.path])
    with pytest.raises(DocbargeError, match=r"could not start: .*libpdfium is missing"):
        extract(archive, records)
    assert read_records(records) == {}

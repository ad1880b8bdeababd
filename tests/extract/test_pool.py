"""Real workers, really killed."""

import signal
import sys

import psutil
import pytest

from docbarge.errors import DocbargeError
from docbarge.extract import pool
from docbarge.extract.archive import Archive
from docbarge.extract.mirror import extract
from docbarge.extract.settings import Limits, Settings
from tests.making import read_records, write_heavy_pdf, write_pdf


def workers():
    return [child for child in psutil.Process().children() if "docbarge.extract.worker" in child.cmdline()]


def tasks(archive, *names):
    source = Archive(str(archive), Settings())
    return [source.task(source.source(name), 1, 0) for name in names]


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


def test_a_crash_costs_one_file(archive):
    write_pdf(archive / "light.pdf")
    write_heavy_pdf(archive / "heavy.pdf")
    errors = []
    for outcomes in pool.read_files(tasks(archive, "light.pdf", "heavy.pdf", "light.pdf"), Limits(workers=1)):
        errors += [outcome.row.error for outcome in outcomes]
        if outcomes and len(errors) == 1:
            workers()[0].send_signal(signal.SIGSEGV)
    assert errors == ["", "crashed: the reader ended with SIGSEGV", ""]


def test_a_jump_of_the_clock_times_nothing_out(archive, monkeypatch):
    write_pdf(archive / "light.pdf")
    write_heavy_pdf(archive / "heavy.pdf")
    batches = pool.read_files(tasks(archive, "light.pdf", "heavy.pdf"), Limits(1, 600, 20_000))
    assert next(filter(None, batches))[0].row.status == "ok"
    assert next(batches) == []
    clock = pool.time.monotonic
    monkeypatch.setattr(pool.time, "monotonic", lambda: clock() + 86_400)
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

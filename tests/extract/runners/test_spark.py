"""The driver's side of a job, with the attempts made in this process, so that they can be made to repeat."""

from dataclasses import dataclass, replace
from pathlib import Path

import pytest

from docbarge.errors import DocbargeError
from docbarge.extract.run import extract
from docbarge.extract.runners import spark_task
from docbarge.extract.runners.spark import SparkRunner
from docbarge.extract.runners.spark_task import JobSpec, read_batch
from docbarge.extract.settings.options import Limits
from docbarge.folder.layout import RecordFolder
from docbarge.storage.local import LocalStore
from tests.making import read_records, scan_of, write_pdf
from tests.programs import require
from tests.reading import task_for


@dataclass(frozen=True)
class InProcess(SparkRunner):
    tries: int = 1
    unmounted: Path | None = None  # a folder that the executors do not have

    def check(self, records):
        pass

    def run(self, spec, batches, collect, reporter):
        away = self.unmounted and self.unmounted.rename(self.unmounted.with_name("away"))
        for offset, length in batches * self.tries:
            read_batch(spec.pack(), offset, length, 1)
        if away:
            away.rename(self.unmounted)
        collect()


def test_one_attempt_at_each_batch_is_taken_and_the_driver_reads_no_text(archive, records, monkeypatch):
    require("tesseract")
    monkeypatch.setattr(spark_task, "_LEAST_WORK", 50_000)
    monkeypatch.setattr(RecordFolder, "lines", None)
    for number in range(5):
        write_pdf(archive / f"{number}\udce9.pdf", "x" * number)
    (archive / "scan.png").write_bytes(scan_of("harbour dues"))
    summary = extract(archive, records, runner=InProcess(tries=2))
    assert (summary.read, summary.ocr_read, len(read_records(records))) == (6, 1, 6)
    assert len(list(records.glob("_rows/*"))) == len(list(records.glob("part-*"))) > 1


def test_a_node_without_the_mount_stops_the_run(archive, records):
    write_pdf(archive / "a.pdf")
    with pytest.raises(DocbargeError, match="do not see"):
        extract(archive, records, runner=InProcess(unmounted=archive))


def test_nodes_without_tesseract_leave_the_scans_and_say_so(archive, records, monkeypatch):
    (archive / "scan.png").write_bytes(scan_of("harbour dues"))
    monkeypatch.setenv("PATH", str(archive))
    summary = extract(archive, records, runner=InProcess())
    assert (summary.statuses, summary.pending) == ({"needs_ocr": 1}, 0)
    assert summary.ocr_lacks.startswith("On the executors: Tesseract is not installed")


def test_a_scan_that_has_moved_keeps_its_text_though_the_nodes_lack_ocr(archive, records, monkeypatch):
    require("tesseract")
    write_pdf(archive / "old/a.pdf")
    (archive / "old/scan.png").write_bytes(scan_of("harbour dues"))
    extract(archive, records)
    (archive / "old").rename(archive / "new")
    monkeypatch.setenv("PATH", str(archive))
    summary = extract(archive, records, runner=InProcess())
    assert (summary.read, summary.moved, read_records(records)["new/scan.png"].text) == (0, 2, "harbour dues")


def test_what_a_node_reads_from_another_copy_is_not_taken_for_current(archive, records):
    (archive / "a.txt").write_text("the new words")

    class Lagging(InProcess):
        def read(self, request, commit):
            (stale := archive.with_name("stale.txt")).write_text("old words")
            tasks = [replace(task, file=str(stale)) for task in request.tasks]
            super().read(replace(request, tasks=tasks), commit)

    extract(archive, records, runner=Lagging())
    extract(archive, records)
    assert read_records(records)["a.txt"].text == "the new words"


def test_a_time_limit_holds_on_the_executors(archive, records):
    for number in range(2):
        write_pdf(archive / f"{number}.pdf", f"text {number}")
    runs = [extract(archive, records, runner=InProcess(), limits=Limits(time_limit=0)) for _ in range(2)]
    assert [(summary.read, summary.pending) for summary in runs] == [(1, 1), (1, 0)]


def test_the_task_of_a_dead_run_or_of_other_code_writes_nothing(archive, records):
    task = task_for(write_pdf(archive / "a.pdf"))
    extract(archive, records)
    packed = JobSpec("gone", task.config, Limits(), 0, LocalStore(records)).pack()
    before = set(records.rglob("*"))
    for spec, said in ((packed, "no longer writes"), (f"0{packed}", "not the driver's version")):
        with pytest.raises(DocbargeError, match=said):
            read_batch(spec, 0, 100, 1)
    assert set(records.rglob("*")) == before


def test_batches_are_balanced_by_size(archive):
    task = task_for(write_pdf(archive / "a.pdf"))
    tasks = [replace(task, size=size) for size in [90 << 20, *range(900_000, 0, -1000)]]
    first, *rest, _ = spark_task.divide(tasks, sum(one.work for one in tasks))
    assert first == tasks[:1]
    works = [sum(one.work for one in batch) for batch in rest]
    assert max(works) < 1.05 * min(works)

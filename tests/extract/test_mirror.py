"""A record folder mirrors its archive, run after run."""

import errno
import itertools
import json
import os
import shutil
import stat
import time
from types import SimpleNamespace

import psutil
import pytest

from docbarge.errors import DocbargeError, UsageError
from docbarge.extract.run import extract
from docbarge.extract.runners import local
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.worker.new_rows import failed_outcome
from docbarge.folder import writer
from docbarge.folder.deletions import DeletionLimit
from docbarge.model.records import Cause
from docbarge.storage.local import LocalStore
from tests.crashing import Crash, CrashingStore
from tests.making import read_records, write_pdf
from tests.running import Listening


def texts(records):
    return {name: record.text for name, record in read_records(records).items()}


def fill(archive, count, folder="."):
    for number in range(count):
        write_pdf(archive / folder / f"{number}.pdf", f"text {number}")


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 1000)


def test_a_folder_is_private_and_hadoop_sees_only_its_parts(archive, records):
    fill(archive, 2)
    records.mkdir(mode=0o755)
    extract(archive, records)
    visible = [path for path in records.iterdir() if not path.name.startswith("_")]
    assert json.loads((records / "_SUCCESS").read_text())["parts"] == {
        p.name: p.stat().st_size for p in visible
    }
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [records, *records.rglob("*")]} == {0}


def test_new_parts_are_as_readable_as_the_user_made_the_folder(archive, records):
    fill(archive, 1)
    extract(archive, records)
    records.chmod(0o750)
    fill(archive, 2)
    extract(archive, records)
    assert {stat.S_IMODE(part.stat().st_mode) for part in records.glob("part-*")} == {0o640}


def test_lines_do_not_depend_on_the_run(archive, tmp_path):
    fill(archive, 3)
    extract(archive, tmp_path / "one")
    extract(archive / "." / ".." / "archive", tmp_path / "two")
    assert read_records(tmp_path / "one") == read_records(tmp_path / "two")


def test_a_second_run_reads_and_rewrites_nothing(archive, records):
    fill(archive, 3)
    extract(archive, records)
    before = {path: path.stat().st_ino for path in records.glob("[p_][aS]*")}
    summary = extract(archive, records)
    assert (summary.files, summary.read, summary.unchanged) == (3, 0, 3)
    assert {path: path.stat().st_ino for path in records.glob("[p_][aS]*")} == before


def test_edits_moves_and_deletions_give_the_records_of_a_fresh_run(archive, records, tmp_path, small_parts):
    fill(archive, 8)
    fill(archive, 2, "old")
    extract(archive, records)
    date = (archive / "0.pdf").stat().st_mtime_ns
    os.utime(write_pdf(archive / "0.pdf", "text X"), ns=(date, date))
    (archive / "1.pdf").unlink()
    (archive / "old").rename(archive / "new")
    summary = extract(archive, records)
    assert (summary.read, summary.moved, summary.unchanged, summary.removed) == (1, 2, 6, 3)
    extract(archive, tmp_path / "fresh")
    assert read_records(records) == read_records(tmp_path / "fresh")
    assert texts(records)["0.pdf"] == "text X"


def test_a_file_that_only_looks_like_a_moved_one_is_read(archive, records):
    for folder, words in (("old", "first"), ("new", "other")):
        shutil.rmtree(archive / "old", ignore_errors=True)
        os.utime(write_pdf(archive / folder / "a.pdf", words, pageCompression=0), (9, 9))
        assert extract(archive, records).read == 1
    assert texts(records) == {"new/a.pdf": "other"}


def test_a_moved_file_is_read_again_under_a_new_setting(archive, records):
    fill(archive, 1, "old")
    extract(archive, records)
    (archive / "old").rename(archive / "new")
    assert extract(archive, records, settings=Settings(pdf_engine="pdfminer")).read == 1


def test_an_omitted_exclude_still_applies_and_an_empty_one_clears_it(archive, records):
    fill(archive, 1)
    fill(archive, 30, "private")
    extract(archive, records)
    assert extract(archive, records, settings=Settings(exclude=["private/"])).removed == 30
    assert extract(archive, records).files == 1
    assert extract(archive, records, settings=Settings(exclude=[""])).files == 31


def test_another_pdf_engine_reads_the_files_again(archive, records):
    fill(archive, 2)
    extract(archive, records)
    assert extract(archive, records, settings=Settings(pdf_engine="pdfminer")).read == 2
    assert extract(archive, records).read == 0


@pytest.mark.parametrize(("path", "message"), [("nowhere", "does not exist"), ("archive", "holds no files")])
def test_a_missing_or_empty_archive_writes_nothing(archive, records, tmp_path, path, message):
    (archive / "only-a-folder").mkdir()
    with pytest.raises(UsageError, match=message):
        extract(tmp_path / path, records)
    assert not records.exists()


def test_an_empty_mount_deletes_nothing(archive, records):
    fill(archive, 2)
    extract(archive, records)
    shutil.rmtree(archive)
    archive.mkdir()
    with pytest.raises(UsageError, match="mounted"):
        extract(archive, records, deletions=DeletionLimit(force=True))
    assert len(texts(records)) == 2


def test_many_deletions_are_held_back_until_forced_but_moves_are_not(archive, records):
    fill(archive, 1)
    fill(archive, 21, "a")
    extract(archive, records)
    (archive / "a").rename(archive / "b")
    assert extract(archive, records).removed == 21
    shutil.rmtree(archive / "b")
    summary = extract(archive, records)
    assert (summary.held_back, summary.kept, summary.clean(), len(texts(records))) == (21, 21, False, 22)
    assert extract(archive, records, deletions=DeletionLimit(force=True)).removed == 21


def test_a_folder_that_cannot_be_listed_keeps_its_records(archive, records, monkeypatch):
    fill(archive, 1)
    fill(archive, 2, "share/deep")
    extract(archive, records)
    scandir, reporter = os.scandir, Listening()

    def failing(path):  # file modes do not stop root
        if path.endswith("share"):
            raise OSError(errno.EIO, "Input/output error")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", failing)
        summary = extract(archive, records, reporter=reporter)
    assert (summary.kept, summary.clean(), len(texts(records))) == (2, False, 3)
    assert "share: Input/output error" in reporter.problems[0]


def fail_reading(patch, cause):
    def read_files(tasks, *_):
        yield [failed_outcome(task, cause, "planted") for task in tasks]

    patch.setattr(local, "read_files", read_files)


def test_a_read_error_keeps_the_old_text_and_the_next_run_tries_again(archive, records, monkeypatch):
    fill(archive, 1)
    extract(archive, records)
    write_pdf(archive / "0.pdf", "newer")
    with monkeypatch.context() as patch:
        fail_reading(patch, Cause.UNREADABLE)
        summary = extract(archive, records)
    assert (summary.kept, summary.clean(), texts(records)) == (1, False, {"0.pdf": "text 0"})
    extract(archive, records)
    assert texts(records) == {"0.pdf": "newer"}


@pytest.mark.parametrize(("cause", "reads"), [(Cause.TIMEOUT, [1, 1, 1, 0]), (Cause.CORRUPT, [1, 0, 0, 0])])
def test_only_a_failure_that_may_pass_is_tried_again(archive, records, monkeypatch, cause, reads):
    fill(archive, 1)
    fail_reading(monkeypatch, cause)
    assert [extract(archive, records).read for _ in reads] == reads
    assert extract(archive, records, limits=Limits(timeout=999)).read == reads[1]
    assert extract(archive, records, limits=Limits(timeout=999, retry_failed=True)).read == 1


def test_another_engine_tries_a_file_whose_attempts_have_run_out(archive, records, monkeypatch):
    fill(archive, 1)
    with monkeypatch.context() as patch:
        fail_reading(patch, Cause.CRASHED)
        extract(archive, records)
    other = Settings(pdf_engine="pdfminer")
    assert extract(archive, records, settings=other, limits=Limits(max_attempts=1)).statuses == {"ok": 1}


def test_a_timeout_does_not_blank_a_file_whose_content_is_as_it_was(archive, records, monkeypatch):
    fill(archive, 2)
    extract(archive, records)
    os.link(archive / "0.pdf", archive.parent / "link")  # this changes only its ctime
    write_pdf(archive / "1.pdf", "other text")
    fail_reading(monkeypatch, Cause.TIMEOUT)
    assert extract(archive, records).kept == 1
    assert texts(records) == {"0.pdf": "text 0", "1.pdf": ""}


def test_a_date_in_the_far_future_is_a_date_like_any_other(archive, records):
    os.utime(write_pdf(archive / "a.pdf"), (13_569_465_600, 13_569_465_600))
    year = time.gmtime((archive / "a.pdf").stat().st_mtime).tm_year  # some file systems stop sooner
    extract(archive, records)
    assert read_records(records)["a.pdf"].meta["modified"].startswith(f"{year}-")


def test_ctrl_c_keeps_what_was_read(archive, records, monkeypatch):
    fill(archive, 5)
    read_files = local.read_files

    def interrupted(tasks, *more):
        yield from read_files(itertools.islice(tasks, 3), *more)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(local, "read_files", interrupted)
        extract(archive, records)
    assert (extract(archive, records).read, len(texts(records))) == (2, 5)


def test_an_exclude_that_matches_nothing_is_reported(archive, records):
    fill(archive, 1, "private")
    extract(archive, records, settings=Settings(exclude=["privat/"]), reporter=(reporter := Listening()))
    assert "--exclude matched nothing" in reporter.problems[0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda records: shutil.rmtree(records / "_rows"),
        lambda records: (records / "_SUCCESS").unlink(),
        lambda records: min(records.glob("part-*")).unlink(),
        lambda records: os.truncate(min(records.glob("part-*")), 700),
    ],
    ids=["side files lost", "no _SUCCESS", "part lost", "part cut"],
)
def test_the_next_run_repairs_a_damaged_folder(archive, records, small_parts, damage):
    fill(archive, 5)
    extract(archive, records)
    whole = read_records(records)
    damage(records)
    extract(archive, records)
    assert read_records(records) == whole
    assert extract(archive, records).read == 0


def test_a_crash_at_any_step_tears_and_doubles_nothing(archive, tmp_path, small_parts):
    fill(archive, 4)
    extract(archive, tmp_path / "before")
    write_pdf(archive / "0.pdf", "edited")
    (archive / "3.pdf").unlink()
    old, new = texts(tmp_path / "before"), {"0.pdf": "edited", "1.pdf": "text 1", "2.pdf": "text 2"}
    for changes in range(100):
        records = shutil.copytree(tmp_path / "before", tmp_path / f"crash-{changes}")
        try:
            extract(archive, CrashingStore(records, changes))
            break
        except Crash:
            seen = texts(records)
            assert not (records / "_SUCCESS").exists() or seen in (old, new)
            assert extract(archive, records).read == (1 if changes < 2 else 0)
            assert texts(records) == new
            assert not list((records / "_staged").iterdir())
    assert 10 <= changes < 99


def test_a_folder_that_is_not_this_archives_is_refused(archive, records, tmp_path):
    fill(archive, 1)
    fill(tmp_path / "other", 1)
    with pytest.raises(UsageError, match="docbarge did not make it"):
        extract(archive, tmp_path / "other")
    assert os.listdir(tmp_path / "other") == ["0.pdf"]
    extract(tmp_path / "other", records)
    with pytest.raises(UsageError, match=r"holds the records of .*other"):
        extract(archive, records)


def test_a_newer_folder_is_refused(archive, records):
    fill(archive, 1)
    extract(archive, records)
    (records / "_docbarge.json").write_text('{"format": 4}')
    with pytest.raises(UsageError, match="Upgrade docbarge"):
        extract(archive, records)


def test_a_second_writer_is_refused(archive, records):
    fill(archive, 1)
    extract(archive, records)
    with LocalStore(records).lock(), pytest.raises(DocbargeError, match="another run"):
        extract(archive, records)


def test_many_small_runs_do_not_pile_up_small_parts(archive, records):
    counts = []
    for number in range(12):
        write_pdf(archive / f"{number}.pdf")
        extract(archive, records)
        counts.append(len(list(records.glob("part-*"))))
    assert counts == [1, 2, 3, 4, 5, 6, 7, 8, 1, 2, 3, 4]
    assert len(texts(records)) == 12


def test_only_the_part_of_a_changed_file_is_rewritten(archive, records, small_parts):
    fill(archive, 8)
    extract(archive, records)
    before = set(records.glob("part-*"))
    write_pdf(archive / "3.pdf", "edited")
    extract(archive, records)
    assert len(before - set(records.glob("part-*"))) == 1 < len(before)


def test_an_altered_part_is_not_copied_on_but_read_again(archive, records):
    fill(archive, 3)
    extract(archive, records)
    (part,) = records.glob("part-*")
    part.write_bytes(part.read_bytes().replace(b"text 1", b"te\nt 1"))
    (archive / "2.pdf").unlink()
    with pytest.raises(DocbargeError, match="was altered"):
        extract(archive, records)
    extract(archive, records)
    assert texts(records) == {"0.pdf": "text 0", "1.pdf": "text 1"}


def test_a_move_is_still_a_move_after_a_crash(archive, records):
    fill(archive, 22, "a")
    extract(archive, records)
    (archive / "a").rename(archive / "b")
    with pytest.raises(Crash):
        extract(archive, CrashingStore(records, 2))
    summary = extract(archive, records)
    assert (summary.read, summary.removed, summary.held_back) == (0, 22, 0)


def test_a_time_limit_leaves_usable_records_and_the_same_command_goes_on(archive, records):
    fill(archive, 3)
    for read in (1, 2, 3):
        summary = extract(archive, records, limits=Limits(time_limit=0))
        assert (summary.read, summary.pending, len(texts(records))) == (1, 3 - read, read)
        assert (records / "_SUCCESS").exists()


def test_a_time_limit_keeps_a_moved_file_until_its_new_path_is_read(archive, records):
    fill(archive, 2, "a")
    extract(archive, records)
    (archive / "a").rename(archive / "b")
    extract(archive, records, limits=Limits(time_limit=0))
    assert set(texts(records).values()) == {"text 0", "text 1"}
    extract(archive, records)
    assert sorted(texts(records)) == ["b/0.pdf", "b/1.pdf"]


def test_a_path_prefix_gives_the_same_records_from_another_mount_point(archive, records, tmp_path):
    fill(archive, 2)
    share = Settings(path_prefix="/share/legal/")
    extract(archive, records, settings=share)
    assert extract(archive, records).unchanged == 2
    before = read_records(records)
    assert before["0.pdf"].path == "/share/legal/0.pdf"
    mount = archive.rename(tmp_path / "mount")
    with pytest.raises(UsageError, match="add --path-prefix"):
        extract(mount, records)
    assert extract(mount, records, settings=share).unchanged == 2
    assert read_records(records) == before


def test_a_share_that_was_mounted_inside_the_archive_keeps_its_records(archive, records, monkeypatch):
    for folder in (".", "share", "share2"):
        fill(archive, 1, folder)
    with monkeypatch.context() as patch:  # mounting takes rights that a test may lack
        mount = SimpleNamespace(mountpoint=f"{archive}/share", fstype="ext4", opts="rw")
        patch.setattr(psutil, "disk_partitions", lambda all: [mount])
        extract(archive, records)
    for folder in ("share", "share2"):
        (archive / folder / "0.pdf").unlink()
    summary = extract(archive, records)
    assert (summary.held_back, sorted(texts(records))) == (1, ["0.pdf", "share/0.pdf"])
    assert extract(archive, records, deletions=DeletionLimit(force=True)).removed == 1


def test_a_file_that_keeps_failing_does_not_starve_the_others(archive, records, monkeypatch):
    write_pdf(archive / "large.pdf", *["many words"] * 20)
    extract(archive, records)
    (archive / "large.pdf").chmod(0o600)
    fill(archive, 1)
    fail_reading(monkeypatch, Cause.TIMEOUT)
    extract(archive, records, limits=Limits(time_limit=0))
    assert "0.pdf" in texts(records)


@pytest.mark.parametrize(("folder", "taken"), [("drafts/", False), ("drafts/*", True)])
def test_an_exception_that_cannot_reach_into_its_folder_is_reported(archive, records, folder, taken):
    write_pdf(archive / "a.pdf")
    write_pdf(archive / "drafts/final.pdf")
    write_pdf(archive / "drafts/first.pdf")
    settings, reporter = Settings(exclude=[folder, "!drafts/final.pdf"]), Listening()
    extract(archive, records, settings=settings, reporter=reporter)
    assert ("drafts/final.pdf" in texts(records)) == taken
    assert any("has no effect" in problem for problem in reporter.problems) != taken

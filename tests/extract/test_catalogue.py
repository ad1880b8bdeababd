"""The catalogue saves a run from parsing rows. Losing or damaging it changes no result."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from docbarge.catalogue.tables import open_catalogue
from docbarge.errors import UsageError
from docbarge.extract.plan.judge import Judge
from docbarge.extract.run import extract
from docbarge.extract.runners import local
from docbarge.extract.settings import listed_fields
from docbarge.extract.settings.options import Limits, Settings
from docbarge.folder import writer
from docbarge.folder.layout import RecordFolder
from docbarge.folder.rows import SideFile
from docbarge.home import data_folder
from docbarge.sources import local as local_source
from docbarge.storage.local import LocalStore
from tests.crashing import Crash, CrashingStore, catalogue_of, spoil_catalogue
from tests.making import read_records, scan_of, write_zip
from tests.programs import require
from tests.scans import scan, word

SETTINGS = [
    *[{}] * 6,
    {"constants": ["project=tide"]},
    {"exclude": ["*-3.txt"]},
    {"exclude": [""]},
    {"max_file_size": 25},
    {"enrich": "no-language"},
    {"enrich": "language"},
    {"max_file_size": 10**6},
]


@pytest.fixture(autouse=True)
def _small_parts(monkeypatch):
    monkeypatch.setattr(writer, "PART_BYTES", 3000)


def change(archive, chance):
    files = sorted(path for path in archive.rglob("*") if path.is_file())
    (folder := archive / chance.choice("abc")).mkdir(exist_ok=True)
    new, old = folder / f"{chance.getrandbits(24)}-{chance.randrange(5)}", chance.choice(files or [None])
    match chance.randrange(10 if len(files) > 5 else 5):
        case 0 | 1:
            new.with_suffix(".txt").write_text("word " * chance.randrange(9))
        case 2:
            write_zip(
                new.with_suffix(".zip"),
                {"in-3.txt": "words", ".hidden": "x", "bad.pdf": "%PDF" * chance.randrange(2)},
            )
        case 3:
            new.with_suffix(".bin").write_bytes(chance.choice([b"\0\1\2" * 9, b"%PDF-1.4"]))
        case 4:
            new.with_suffix(".png").write_bytes(scan_of("dues"))
        case 5:
            old.write_text(f"edited {chance.random()}")
        case 6:
            old.unlink()
        case 7:
            old.rename(new.with_suffix(old.suffix))
        case 8:
            shutil.copy(old, new.with_suffix(old.suffix))
        case 9:
            old.chmod(chance.choice([0o600, 0o640, 0o644]))


def fill(archive, count=40):
    for number in range(count):
        (archive / str(number % 4)).mkdir(exist_ok=True)
        (archive / f"{number % 4}/{number}.txt").write_text(f"note {number}")


def tables(records):
    """What the catalogue says, without the numbers that it gives to its parts and kinds."""
    db = sqlite3.connect(catalogue_of(records))
    db.row_factory = sqlite3.Row
    found = db.execute("SELECT * FROM records JOIN kinds USING (kind) JOIN parts USING (part)").fetchall()
    db.close()
    names = [name for name in found[0].keys() if name not in ("part", "kind", "fields")]  # noqa: SIM118
    return sorted(str([one[name] for name in names]) for one in found)


@pytest.fixture
def parsed(monkeypatch):
    """The sources of the rows that are parsed."""
    sources, arrays = [], SideFile.arrays

    def noting(*arguments):
        for length, values in arrays(*arguments):
            sources.append(values[2].rpartition("/")[2])
            yield length, values

    monkeypatch.setattr(SideFile, "arrays", noting)
    return sources


@pytest.fixture
def judged(monkeypatch):
    """The names of the recorded files that get a closer look."""
    names, judge = set(), Judge.judge

    def noting(self, file, *arguments, **options):
        names.add(file.source.rpartition("/")[2])
        return judge(self, file, *arguments, **options)

    monkeypatch.setattr(Judge, "judge", noting)
    return names


@pytest.mark.parametrize("seed", range(2))
def test_it_changes_neither_the_records_nor_the_counts(archive, tmp_path, seed):
    chance, (kept, spoilt) = random.Random(seed), (tmp_path / "kept", tmp_path / "spoilt")
    for _ in range(40):
        change(archive, chance)
    for _ in range(14):
        settings = Settings(ocr="never", **chance.choice(SETTINGS))
        spoil_catalogue(catalogue_of(spoilt), chance)
        one, other = (
            replace(extract(archive, place, settings=settings), records="", seconds=0)
            for place in (kept, spoilt)
        )
        assert one == other
        assert read_records(kept) == read_records(spoilt)
        for _ in range(chance.randrange(3)):
            change(archive, chance)
    updated = tables(kept)
    with open_catalogue(folder := RecordFolder(LocalStore(kept)), anew=True) as catalogue:
        catalogue.sync(folder.parts())
    assert updated == tables(kept)


@pytest.mark.parametrize("has_manifest", [False, True])
def test_a_night_looks_only_at_what_has_changed(
    archive, records, tmp_path, parsed, judged, monkeypatch, has_manifest
):
    fill(archive)
    (tmp_path / "m.csv").write_text("path,box\n" + "".join(f"{n % 4}/{n}.txt,{n}\n" for n in range(41)))
    extract(archive, records, settings=Settings(manifest=tmp_path / "m.csv" if has_manifest else None))
    monkeypatch.setattr(listed_fields, "read_manifest", None)
    parsed.clear()
    summary = extract(archive, records)
    assert (summary.unchanged, len(summary.unmatched_rows), parsed, judged) == (40, has_manifest, [], set())
    shutil.copy(archive / "3/3.txt", archive / "3/7.txt")
    assert (extract(archive, records).moved, parsed, judged) == (1, ["7.txt"], {"7.txt"})
    assert read_records(records)["3/7.txt"].meta.get("fields") == ({"box": "7"} if has_manifest else None)


def test_after_a_crash_only_the_new_parts_are_parsed(archive, records, parsed, judged):
    fill(archive)
    extract(archive, records)
    for changes in range(12):
        (archive / "1/5.txt").write_text(f"edition {changes}")
        try:
            extract(archive, CrashingStore(records, changes))
        except Crash:
            parsed.clear()
        assert extract(archive, records).files == 40
        assert (len(parsed) < 12, judged) == (True, {"5.txt"})
        assert read_records(records)["1/5.txt"].text == f"edition {changes}"
        parsed.clear()


def test_a_kill_in_its_transaction_costs_only_that_transaction(archive, records, parsed):
    fill(archive)
    extract(archive, records)
    killed = """import os, sqlite3, sys
db = sqlite3.connect(sys.argv[1]); db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE records SET error = zeroblob(9000), stamp = 0"); os._exit(0)"""
    subprocess.run([sys.executable, "-c", killed, catalogue_of(records)], check=True)
    assert catalogue_of(records).stat().st_mtime
    parsed.clear()
    assert (extract(archive, records).unchanged, parsed) == (40, [])


@pytest.mark.parametrize("moment", ["walk", "reading"])
def test_deleting_it_during_a_run_changes_nothing(archive, records, tesseract, monkeypatch, moment):
    fill(archive)
    (archive / "a.png").write_bytes(scan(0))
    extract(archive, records)
    (archive / "a.png").rename(archive / "b.png")
    (archive / "1/5.txt").unlink()
    listings, read_files = local_source.LocalWalk.listings, local.read_files

    def after(generator):
        def deleting(*arguments):
            yield from generator(*arguments)
            shutil.rmtree(data_folder() / "catalogues")

        return deleting

    if moment == "walk":
        monkeypatch.setattr(local_source.LocalWalk, "listings", after(listings))
    else:
        monkeypatch.setattr(local, "read_files", after(read_files))
    summary = extract(archive, records)
    assert (summary.moved, summary.removed, summary.files, tesseract.calls().total()) == (1, 2, 40, 1)
    assert (len(read_records(records)), read_records(records)["b.png"].text) == (40, word(0))


@pytest.mark.parametrize("why", ["another process has it", "there is no data folder"])
def test_a_run_that_cannot_have_it_makes_its_own(archive, records, monkeypatch, why):
    fill(archive)
    extract(archive, records)
    before = catalogue_of(records).read_bytes()
    (archive / "1/5.txt").rename(archive / "moved.txt")
    with (
        monkeypatch.context() as patch,
        open_catalogue(RecordFolder(LocalStore(records)) if "another" in why else None),
    ):
        if "folder" in why:
            patch.setenv("DOCBARGE_HOME", f"{os.devnull}/home")
        assert extract(archive, records).moved == 1
    assert catalogue_of(records).read_bytes() == before
    assert extract(archive, records).unchanged == 40


def test_it_is_private_has_no_text_and_forgets_what_is_excluded(archive, records, tmp_path):
    fill(archive)
    write_zip(archive / "grievance.zip", {"dismissal.txt": "confidential words"})
    extract(archive, records)
    file = catalogue_of(records)
    assert (file.stat().st_mode & 0o77, file.parent.stat().st_mode & 0o77) == (0, 0)
    assert (b"dismissal" in file.read_bytes(), b"confidential" in file.read_bytes()) == (True, False)
    extract(archive, records, settings=Settings(exclude="*.zip"))
    assert [one.name for one in file.parent.iterdir()] == [file.name]
    assert not {name for name in (b"dismissal", b"grievance") if name in file.read_bytes()}
    os.utime(file.parent, (long_ago := time.time() - 31 * 24 * 3600, long_ago))
    extract(archive, tmp_path / "other")
    assert not file.parent.exists()


def test_names_that_are_not_plain_text_are_matched_and_missed(archive, records):
    names = ["caf\udce9/a.txt", "caf\udce9/b\n.txt", "b\n.txt", "b\\n.txt", "zero\u200bwidth.txt"]
    (archive / "caf\udce9").mkdir()
    for name in names:
        (archive / name).write_text("words")
    extract(archive, records)
    for left, name in enumerate(names[:-1]):
        assert extract(archive, records).unchanged == len(names) - left
        (archive / name).unlink()
        assert extract(archive, records).removed == 1


@pytest.mark.parametrize(
    ("within", "read", "removed"),
    [("1", 2, 2), ("1/deep", 1, 1), ("1/5.txt", 0, 1), ("gone", 0, 1), ("gone/a.txt", 0, 1)],
)
def test_a_plan_can_cover_one_folder_or_file(archive, records, monkeypatch, within, read, removed):
    fill(archive)
    for name in ("1/deep/old/a.txt", "gone/a.txt", "10/a.txt"):
        (archive / name).parent.mkdir(parents=True)
        (archive / name).write_text(name)
    extract(archive, records)
    for name in ("1/deep/old", "gone", "10"):
        shutil.rmtree(archive / name)
    (archive / "1/5.txt").unlink()
    for name in ("1/1.txt", "1/deep/new.txt", "2/2.txt", "new.txt"):
        (archive / name).write_text(f"the new {name}")
    summary = extract(archive, records, within=within)
    assert (summary.read, summary.removed, summary.clean()) == (read, removed, True)
    assert read_records(records)["2/2.txt"].text == "note 2"
    summary = extract(archive, records)
    assert (summary.read, summary.removed) == (4 - read, 4 - removed)
    with pytest.raises(UsageError, match="whole archive"):
        extract(archive, records, settings=Settings(exclude="2/"), within=within)
    for typed in (f"./{within}", f"{within}/", str(archive / within)):
        with pytest.raises(UsageError, match="plain path"):
            extract(archive, records, within=typed)


def test_a_renamed_folder_of_like_files_asks_once_whom_its_new_paths_admit(archive, records, monkeypatch):
    (archive / "old").mkdir()
    for number in range(60):
        (file := archive / f"old/{number}.txt").write_text(f"{number:03}")
        os.utime(file, (1e9, 1e9))
    extract(archive, records)
    (archive / "old").rename(archive / "new").chmod(0o700)
    statements, connect = [], sqlite3.connect

    def tracing(*arguments, **options):
        (db := connect(*arguments, **options)).set_trace_callback(statements.append)
        return db

    monkeypatch.setattr(sqlite3, "connect", tracing)
    assert extract(archive, records, limits=Limits(time_limit=0)).pending == 59
    assert sum("permissions FROM arrivals" in one for one in statements) == 1
    assert [one.meta["restricted"] for one in read_records(records).values()] == [True] * 61


def test_folders_that_swap_names_are_noticed_though_no_time_changes(archive, records, monkeypatch):
    files = [archive / f"{number:02}" / "note.txt" for number in range(40)]
    for file in files:
        file.parent.mkdir()
        file.write_text(f"client {file.parent.name}")
        os.utime(file, (1e9, 1e9))

    def with_coarse_clock(path):
        return os.stat_result(info := os.lstat(path), {"st_mtime_ns": info.st_mtime_ns, "st_ctime_ns": 1})

    monkeypatch.setattr(local_source, "_lstat", with_coarse_clock)
    extract(archive, records)
    one, other = files[3].parent, files[4].parent
    for old, new in [(one, archive / "aside"), (other, one), (archive / "aside", other)]:
        old.rename(new)
    assert extract(archive, records).unchanged == 38
    lines = b"".join(part.read_bytes() for part in records.glob("part-*")).decode().splitlines()
    assert {path: text for path, _, text, _ in (line.split("\t") for line in lines)} == {
        str(file): file.read_text() for file in files
    }
    assert extract(archive, records).unchanged == 40


def test_an_acl_that_leaves_the_mode_as_it_was_is_noticed(archive, records):
    (file := archive / "a.txt").write_text("words")
    extract(archive, records)
    mode = file.stat().st_mode
    subprocess.run([require("setfacl"), "-m", "u:4711:---", file], check=True)
    assert file.stat().st_mode == mode
    extract(archive, records)
    assert b'"restricted":true' in next(records.glob("part-*")).read_bytes()


def test_it_hides_no_damaged_side_file(archive, records):
    (archive / "a.txt").write_text("words")
    extract(archive, records)
    (damaged,) = (records / "_rows").iterdir()
    damaged.write_bytes(broken := damaged.read_bytes().replace(b"ok", b"ko"))
    assert extract(archive, records).read == 1
    assert broken not in [file.read_bytes() for file in (records / "_rows").iterdir()]

"""A run that leaves unchanged files out of its inventory does just what one with every row does."""

import os
import random
import shutil
import subprocess
from dataclasses import replace
from itertools import pairwise

import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.folder import writer
from docbarge.folder.rows import SideFile
from tests.making import read_records, scan_of, write_zip
from tests.programs import require

SETTINGS = [
    *[{}] * 6,
    {"constants": ["project=tide"]},
    {"exclude": ["*-3.txt"]},
    {"exclude": [""]},
    {"max_file_size": 25},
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


@pytest.mark.parametrize("seed", range(2))
def test_summaries_change_neither_the_records_nor_the_counts(archive, tmp_path, seed):
    chance, (quick, full) = random.Random(seed), (tmp_path / "quick", tmp_path / "full")
    for _ in range(40):
        change(archive, chance)
    for _ in range(14):
        settings = Settings(ocr="never", **chance.choice(SETTINGS))
        shutil.rmtree(full / "_summaries", ignore_errors=True)
        one, other = (
            replace(extract(archive, place, settings=settings), records="", seconds=0)
            for place in (quick, full)
        )
        assert one == other
        assert read_records(quick) == read_records(full)
        assert len(list(quick.glob("_summaries/*"))) == len(list(quick.glob("part-*")))
        for _ in range(chance.randrange(3)):
            change(archive, chance)


def test_a_changed_file_has_only_the_new_parts_parsed(archive, records, monkeypatch):
    for number in range(40):
        (archive / f"{number}.txt").write_text(f"note {number}")
    extract(archive, records)
    parsed, arrays = set(), SideFile.arrays
    monkeypatch.setattr(SideFile, "arrays", lambda side: parsed.add(side.content) or arrays(side))
    assert (extract(archive, records).unchanged, parsed) == (40, set())
    before = {file.read_bytes() for file in records.glob("_rows/*")}
    shutil.copy(archive / "3.txt", archive / "7.txt")
    assert extract(archive, records).moved == 1
    assert (parsed & before, len(before) > 4) == (set(), True)
    assert parsed == {file.read_bytes() for file in records.glob("_rows/*")} - before


@pytest.mark.parametrize("has_summaries", [True, False])
def test_folders_that_swap_names_are_noticed_though_no_time_changes(archive, records, has_summaries):
    files = [archive / f"{number:02}" / "note.txt" for number in range(40)]
    for file in files:
        file.parent.mkdir()
    for file in files:
        # `open` asks for a file's times, after which Linux gives it a finer one.
        os.write(descriptor := os.open(file, os.O_CREAT | os.O_WRONLY), f"client {file.parent.name}".encode())
        os.close(descriptor)
    times = {file: (file.stat().st_mtime_ns, file.stat().st_ctime_ns) for file in files}
    twins = [(one.parent, other.parent) for one, other in pairwise(files) if times[one] == times[other]]
    if not twins:
        pytest.skip("this file system gives each file a time of its own")
    extract(archive, records)
    if not has_summaries:
        shutil.rmtree(records / "_summaries")
    one, other = twins[0]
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


@pytest.mark.parametrize(("folder", "read"), [("_summaries", 0), ("_rows", 1)])
def test_a_damaged_summary_is_made_again_and_hides_no_damaged_side_file(archive, records, folder, read):
    (archive / "a.txt").write_text("words")
    extract(archive, records)
    (damaged,) = (records / folder).iterdir()
    damaged.write_bytes(broken := damaged.read_bytes().replace(b"ok", b"ko"))
    assert extract(archive, records).read == read
    assert broken not in [file.read_bytes() for file in (records / folder).iterdir()]

"""Containers, from their members' records to the next run."""

import gzip
import io
import shutil
import tarfile
import zipfile

import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.extract.worker import members, task
from docbarge.folder.unread import unread_records
from tests.making import read_records, write_pdf, write_zip
from tests.reading import read_all
from tests.running import Listening


def names(records):
    return [record.path.rpartition("archive/")[2] for record in records]


def test_members_nest_and_name_their_containers(archive, tmp_path):
    pdf = write_pdf(tmp_path / "x.pdf", "tide tables").read_bytes()
    inner = write_zip(tmp_path / "inner.zip", {"charts/x.pdf": pdf}).read_bytes()
    found = member, middle, outer = read_all(write_zip(archive / "a.zip", {"inner.zip": inner}))
    assert names(found) == ["a.zip!/inner.zip!/charts/x.pdf", "a.zip!/inner.zip", "a.zip"]
    assert [record.meta.get("container") for record in found] == [middle.path, outer.path, None]
    assert (member.text, member.meta["size"], member.meta["outer"]) == ("tide tables", len(pdf), outer.path)
    assert member.meta["modified"].startswith("2019-03-04")


def test_odd_member_names_get_distinct_ids_and_write_nothing(archive, tmp_path):
    odd = ["../x.txt", "x.txt", "x.txt", "/x.txt", "a!/x.txt", "x\t.txt", "x\\t.txt", "d/" * 30_000 + "x.txt"]
    found = read_all(write_zip(archive / "a.zip", [(name, f"text {n}") for n, name in enumerate(odd)]))
    assert [record.text for record in found[:-1]] == [f"text {n}" for n in range(len(odd))]
    assert len({record.meta["id"] for record in found}) == len(odd) + 1
    assert max(len(record.path) for record in found) < 2000
    assert [path.name for path in tmp_path.rglob("*")] == ["archive", "a.zip"]


def test_a_member_keeps_its_id(tmp_path):
    write_zip(tmp_path / "a.zip", {"x.txt": "words"})
    member, _ = read_all(tmp_path / "a.zip", path_prefix="/share")
    assert member.meta["id"] == "75c67a211dee0765792a81fc38b07f1b"


@pytest.mark.parametrize(
    ("settings", "taken"),
    [
        ({}, ["a.txt", "private/b.txt", "c.md"]),
        ({"hidden": True}, ["a.txt", "private/b.txt", "c.md", "__MACOSX/._a.txt"]),
        ({"exclude": ["private/"]}, ["a.txt", "c.md"]),
        ({"exclude": ["a.zip!/a.txt", "/a.zip/private"]}, ["c.md"]),
        ({"include": ["*.zip", "*.md"]}, ["c.md"]),
        ({"include": ["*.zip"]}, ["a.txt", "private/b.txt", "c.md"]),
    ],
)
def test_members_obey_the_patterns(archive, settings, taken):
    members = dict.fromkeys(["a.txt", "private/b.txt", "c.md", "__MACOSX/._a.txt"], "words")
    found = read_all(write_zip(archive / "a.zip", members), **settings)
    assert names(found[:-1]) == [f"a.zip!/{name}" for name in taken]


def test_nesting_past_the_limit_is_partial(archive):
    content = b"the bottom"
    for _ in range(members.MAX_DEPTH):
        content = write_zip(archive / "a.zip", {"z": content}).read_bytes()
    assert read_all(archive / "a.zip")[0].text == "the bottom"
    found = read_all(write_zip(archive / "a.zip", {"z": content, "beside.txt": "still read"}))
    assert (found[-1].meta["status"], found[-2].text) == ("partial", "still read")
    assert "nested more than 16 deep" in found[-1].meta["error"]


def test_expansion_past_the_limit_is_partial_and_spares_the_other_members(archive, monkeypatch):
    monkeypatch.setattr(members, "_BYTES_FREE", 1 << 20)
    with zipfile.ZipFile(archive / "a.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("bomb.txt", b"a" * (20 << 20))
        zipped.writestr("b.txt", "words")
    (archive / "bomb.txt.gz").write_bytes(gzip.compress(b"a" * (20 << 20)))
    assert [record.meta["status"] for record in read_all(archive / "a.zip")] == ["failed", "ok", "partial"]
    assert [record.meta["status"] for record in read_all(archive / "bomb.txt.gz")] == ["failed", "partial"]


def test_a_bomb_that_is_left_out_is_not_unpacked_on_the_way(archive, monkeypatch):
    monkeypatch.setattr(members, "_BYTES_FREE", 1 << 20)
    with tarfile.open(archive / "a.tgz", "w:gz") as packed:
        (bomb := tarfile.TarInfo(".bomb")).size = 20 << 20
        packed.addfile(bomb, io.BytesIO(bytes(bomb.size)))
    assert [record.meta["status"] for record in read_all(archive / "a.tgz")] == ["partial"]


def test_a_member_that_is_cut_short_keeps_its_start(archive):
    log = " ".join(f"entry{number}" for number in range(5000)).encode()
    (archive / "log.txt.gz").write_bytes(gzip.compress(log)[:5000])
    member, outer = read_all(archive / "log.txt.gz")
    assert (member.meta["status"], outer.meta["status"]) == ("partial", "partial")
    assert member.text.startswith("entry0 entry1")


def test_too_many_members_is_partial(archive, monkeypatch):
    monkeypatch.setattr("docbarge.extract.worker.members._MAX_MEMBERS", 2)
    *members, outer = read_all(write_zip(archive / "a.zip", {f"{n}.txt": "words" for n in range(3)}))
    assert (len(members), outer.meta["status"]) == (2, "partial")


def test_the_summary_counts_members_and_names_the_unread(archive, records):
    write_zip(archive / "a.zip", {"a.txt": "words", "bad.pdf": "%PDF-1.4 and no more", ".hidden": "x"})
    for _ in range(2):
        summary = extract(archive, records)
        assert (summary.files, summary.members, summary.statuses) == (1, 2, {"ok": 2, "failed": 1})
        assert list(summary.left_out.values()) == [1]
        assert names(summary.first_unread) == names(unread_records(records)) == ["a.zip!/bad.pdf"]


def test_a_lost_member_loses_its_record(archive, records, monkeypatch):
    monkeypatch.setattr(task, "_IN_MEMORY", 100)
    write_zip(archive / "a.zip", {f"{n}.txt": f"text {n}" for n in range(4)})
    write_zip(archive / "b.zip", {"x.txt": "words"})
    extract(archive, records)
    write_zip(archive / "a.zip", {f"{n}.txt": f"text {n}" for n in (0, 3)})
    assert extract(archive, records).members == 3
    assert sorted(read_records(records)) == ["a.zip", "a.zip!/0.txt", "a.zip!/3.txt", "b.zip", "b.zip!/x.txt"]


def test_a_new_exclude_reads_only_the_containers_that_it_affects(archive, records):
    write_zip(archive / "a.zip", {"a.txt": "words", "secret.txt": "words"})
    write_zip(archive / "b.zip", {"c.txt": "words"})
    write_pdf(archive / "b.pdf")
    extract(archive, records)
    assert extract(archive, records, settings=Settings(exclude=["secret.txt"])).read == 1
    assert sorted(read_records(records)) == ["a.zip", "a.zip!/a.txt", "b.pdf", "b.zip", "b.zip!/c.txt"]
    assert extract(archive, records).read == 0
    assert extract(archive, records, settings=Settings(exclude=["", "c.txt"])).read == 2
    assert sorted(read_records(records)) == ["a.zip", "a.zip!/a.txt", "a.zip!/secret.txt", "b.pdf", "b.zip"]


@pytest.mark.parametrize(("pattern", "problems"), [("a.txt", 0), ("typo.txt", 1)])
def test_an_exclude_that_matches_no_member_either_is_reported(archive, records, pattern, problems):
    write_zip(archive / "a.zip", {"a.txt": "words", ".hidden": "words"})
    extract(archive, records, settings=Settings(exclude=[pattern]), reporter=(reporter := Listening()))
    assert len(reporter.problems) == problems


@pytest.mark.parametrize("lines_kept", [1, 2, 3])
def test_a_container_whose_rows_or_last_lines_are_lost_is_read_again(archive, records, lines_kept):
    write_zip(archive / "a.zip", {"a.txt": "one", "b.txt": "two"})
    extract(archive, records)
    whole, (part,) = read_records(records), records.glob("part-*")
    shutil.rmtree(records / "_rows")
    part.write_bytes(b"".join(part.read_bytes().splitlines(keepends=True)[:lines_kept]))
    assert extract(archive, records).read == 1
    assert read_records(records) == whole


def test_deep_checks_a_container_and_not_its_members(archive, records):
    write_zip(archive / "a.zip", {"a.txt": "one"})
    extract(archive, records)
    assert extract(archive, records, deep=True).read == 0

"""Restrictions add up, reach everything that a record could hold, and go only when they are named."""

import tarfile

import pytest

from docbarge.errors import UsageError
from docbarge.extract.run import extract
from docbarge.extract.runners import local
from docbarge.extract.settings.options import Limits, Settings
from docbarge.extract.worker.new_rows import failed_outcome
from docbarge.folder.deletions import DeletionLimit
from docbarge.formats.mail.mapi import Tag
from docbarge.model.records import Cause
from tests.formats.archives.test_tar import tarred
from tests.formats.office.compound import compound_file, message
from tests.formats.office.making import short_docx, with_wrapped, zipped
from tests.making import read_records, write_zip
from tests.running import run, run_json


@pytest.fixture
def taken(archive, records):
    """Runs the command on an archive of four folders, and gives those that then have a record."""
    for name in "abcd":
        (archive / name).mkdir()
        (archive / name / "x.txt").write_text(name)

    def extracted(*options, code=0):
        run("extract", archive, records, *options, code=code)
        return "".join(sorted(record.text for record in read_records(records).values()))

    return extracted


def test_exclusions_add_up_until_they_are_lifted_by_name(taken, archive):
    assert taken("--exclude", "a/") == "bcd"
    assert taken("--exclude", "b/", "--exclude", archive / "c") == "d"
    assert taken("--drop-exclude", "A/") == "ad"
    assert taken("--drop-exclude", archive / "c") == "acd"
    assert taken("--exclude", "", "--exclude", "d/") == "abc"


@pytest.mark.parametrize("listed", ['["a/"]', "[]"])
def test_a_nightly_configuration_lifts_nothing(taken, tmp_path, listed):
    (tmp_path / "c.toml").write_text(f"exclude = {listed}")
    first = taken("--config", tmp_path / "c.toml", "--exclude", "b/")
    assert "b" not in first
    assert taken("--config", tmp_path / "c.toml") == first


def test_an_exclusion_that_the_configuration_gives_cannot_be_dropped(taken, tmp_path):
    (tmp_path / "c.toml").write_text('exclude = ["a/"]')
    taken("--config", tmp_path / "c.toml")
    assert taken("--config", tmp_path / "c.toml", "--drop-exclude", "a/", code=2) == "bcd"


def test_an_exception_lifts_only_the_patterns_that_are_given_with_it(taken):
    assert taken("--exclude", "*.txt", "--exclude", "![ab]/x.txt") == "ab"
    assert taken("--exclude", "a/x.txt") == "b"
    assert taken("--exclude", "*.txt", "--exclude", "![ab]/x.txt") == "b"
    assert taken("--exclude", "!c/x.txt", code=2) == "b"


def test_the_order_of_a_list_that_is_given_again_changes_nothing(taken):
    assert taken("--exclude", "*.txt", "--exclude", "![ab]/x.txt", "--exclude", "a/x.txt") == "b"
    assert taken("--exclude", "a/x.txt", "--exclude", "*.txt", "--exclude", "![ab]/x.txt") == "b"
    assert taken("--exclude", "*.txt") == "b"


def test_own_fields_merge_by_name(archive, records, tmp_path):
    (archive / "a.html").write_text("<meta name=author content=Port><b>12</b><i>30</i>")
    (tmp_path / "c.toml").write_text('[set]\nsite = "quay"\nyear = 2018')

    def fields(*options):
        run("extract", archive, records, *options)
        return read_records(records)["a.html"].meta.get("fields", {})

    fields("--set", "tag=x", "--set", "tag=y", "--field", "by=metatag.author", "--capture", "fee=b")
    assert fields("--config", tmp_path / "c.toml", "--set", "Year=2019", "--capture", "tax=i") == (
        {"tag": ["x", "y"], "site": "quay", "year": "2019", "by": "Port", "fee": "12", "tax": "30"}
    )
    assert fields("--set", "tag=z", "--set", "site=", "--field", "by=", "--capture", "fee=") == (
        {"tag": "z", "year": "2019", "tax": "30"}
    )
    assert fields("--set", "") == {"tax": "30"}


def test_a_run_and_a_dry_run_show_the_options_and_what_changed(taken, archive, records):
    taken("--exclude", "a/", "--set", "project=Night Ferry")
    options = (
        "extract",
        archive,
        records,
        "--exclude",
        "b/",
        "--drop-exclude",
        "a/",
        "--drop-exclude",
        "typo",
    )
    for more in (["--dry-run"], []):
        said = run(*options, *more).stderr
        assert "Options: --exclude b/ --set 'project=Night Ferry'\n" in said
        assert "Changed: added --exclude b/, dropped --exclude a/\n" in said
        assert "--drop-exclude typo: the record folder has no such exclusion" in said
    assert run_json("extract", archive, records, "--set", "a=b", "--dry-run")["update"] == (
        [f"{archive}/{name}/x.txt" for name in "acd"]
    )
    again = run_json("extract", archive, records)
    assert (again["options"], again["changes"]) == (["--exclude b/", "--set 'project=Night Ferry'"], [])


def test_a_new_pattern_that_matches_nothing_is_reported_beside_old_ones(taken, archive, records):
    taken("--exclude", "a/")
    assert "matched nothing" in run("extract", archive, records, "--exclude", "typo/").stderr


def test_a_file_as_the_archive_gets_no_advice_that_removes_records(taken, archive, records):
    with pytest.raises(UsageError, match="not a folder") as refused:
        extract(archive / "a/x.txt", records)
    assert "--include" not in str(refused.value)


def test_what_a_narrower_include_would_remove_is_held_back(taken, archive, records):
    write_zip(archive / "e.zip", {"x.txt": "e", "y.md": "f"})
    taken()
    narrower = ("--include", "a/", "--include", "*.zip", "--include", "*.md")
    assert taken(*narrower, code=1) == taken(code=1) == "abcdef"
    assert "--include no longer takes 4 files" in run("extract", archive, records, code=1).stdout
    write_zip(archive / "e.zip", {"x.txt": "e", "y.md": "f", "z.md": "g"})
    assert taken("--exclude", "b/", "--exclude", "y.md", code=1) == taken(code=1) == "acde"
    (archive / "e.zip").rename(archive / "f.zip")
    assert taken(code=1) == "acdeg"
    assert taken("--force") == "ag"
    assert extract(archive, records, deletions=DeletionLimit()).clean()


def outlook():
    inner = message({Tag.SUBJECT: "secret"}, header=24)
    attachments = [
        {Tag.NAME: "secret.msg", Tag.ATTACHED: inner},
        {Tag.FILE_NAME: "secret.txt", Tag.ATTACHED: b"x"},
    ]
    return compound_file(message({Tag.BODY: "open"}, attachments=attachments))


HOLDERS = {
    "a.zip": lambda: zipped({"secret.txt": b"secret", "b.txt": b"open"}),
    "a.tar": lambda: tarred({"a.txt": b"open"}, [("hr/secret.txt", tarfile.LNKTYPE)]),
    "a.docx": lambda: with_wrapped(short_docx("open"), zipped({"secret.txt": b"secret", "b.txt": b"beside"})),
    "a.msg": outlook,
}


def stored(records):
    """All that the folder holds, but for the pattern itself."""
    files = (file for file in records.rglob("*") if file.is_file() and file.name != "_docbarge.json")
    return b"".join(file.read_bytes() for file in files)


@pytest.mark.parametrize("name", HOLDERS)
def test_an_exclusion_reaches_what_has_no_record_of_its_own(archive, records, tmp_path, name):
    (archive / name).write_bytes(HOLDERS[name]())
    extract(archive, records)
    whole = read_records(records)
    assert b"secret" in stored(records)
    assert extract(archive, records, settings=Settings(exclude=["*.tmp"])).read == 0
    extract(archive, records, settings=Settings(exclude=["secret.*"]))
    assert (b"secret" in stored(records), b"open" in stored(records)) == (False, True)
    assert (b"beside" in stored(records)) is (name == "a.docx")
    extract(archive, tmp_path / "fresh", settings=Settings(exclude=["secret.*"]))
    assert read_records(records) == read_records(tmp_path / "fresh")
    extract(archive, records, settings=Settings(drop_exclude=["secret.*"]))
    assert read_records(records) == whole


@pytest.mark.parametrize("obstacle", ["time limit", "unreadable"])
def test_an_exclusion_does_not_wait_for_its_container_to_be_read(
    archive, records, tmp_path, monkeypatch, obstacle
):
    for name, content in HOLDERS.items():
        (archive / name).write_bytes(content())
    extract(archive, records)
    with monkeypatch.context() as patch:
        if obstacle == "unreadable":
            patch.setattr(
                local,
                "read_files",
                lambda tasks, *_: ([failed_outcome(t, Cause.UNREADABLE, "")] for t in tasks),
            )
        limits = Limits(time_limit=0 if obstacle == "time limit" else None)
        assert not extract(archive, records, settings=Settings(exclude=["secret.*"]), limits=limits).clean()
    assert b"secret" not in stored(records)
    assert read_records(records)["a.zip!/b.txt"].text == "open"
    extract(archive, records)
    extract(archive, tmp_path / "fresh", settings=Settings(exclude=["secret.*"]))
    assert read_records(records) == read_records(tmp_path / "fresh")

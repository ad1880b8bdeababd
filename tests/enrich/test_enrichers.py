"""An enricher sees each content once, and its results follow the content."""

import json
import shutil
from pkgutil import resolve_name

import pytest

from docbarge.api import DocbargeError, Limits, Settings, UsageError, extract, inspect
from docbarge.enrich import registry
from docbarge.extract.runners import local
from tests.enrich.steps import LOG, Everything, Fixed, Shout, Slow
from tests.extract.runners.test_spark import InProcess
from tests.making import read_records, write_pdf, write_zip
from tests.running import CHECKOUT, Listening
from tests.scans import scan

RUNNERS = pytest.mark.parametrize("runner", [None, InProcess()], ids=["local", "job"])
SLOW = Settings(enrich="slow")


@pytest.fixture(autouse=True)
def batches(monkeypatch, tmp_path):
    """Gives the batches that `Slow` has been given since the last call."""
    monkeypatch.setattr(registry, "ENRICHERS", [*registry.ENRICHERS, Shout, Slow])
    monkeypatch.syspath_prepend(CHECKOUT)
    monkeypatch.setenv(LOG, str(log := tmp_path / "batches"))
    log.touch()

    def taken():
        lines = log.read_text().splitlines()
        log.write_text("")
        return sorted(lines)

    return taken


def fields(records):
    return {name: one.meta["fields"] for name, one in read_records(records).items() if "fields" in one.meta}


def write(archive, **texts):
    for name, text in texts.items():
        (archive / f"{name}.txt").write_text(text)


def test_a_cheap_one_runs_with_the_reader_and_is_remembered(archive, records):
    write(archive, a="one")
    summary = extract(archive, records, settings=Settings(enrich="shout", constants="loud=yes"))
    write(archive, b="two")
    assert (summary.enriched, extract(archive, records).options) == ({}, ["--set loud=yes", "--enrich shout"])
    assert fields(records) == {"a.txt": {"loud": ["yes", "ONE"]}, "b.txt": {"loud": ["yes", "TWO"]}}
    assert inspect(archive / "a.txt", settings=Settings(enrich="shout,slow"))["fields"] == {
        "loud": "ONE",
        "length": "3 v1",
    }


def test_the_manuals_example_works(archive, records, tmp_path, monkeypatch):
    section = (CHECKOUT / "docs/architecture.md").read_text().partition("## Add an enricher")[2]
    (tmp_path / "manuals_amounts.py").write_text(section.partition("```python\n")[2].partition("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    registry.ENRICHERS.append(resolve_name("manuals_amounts:Amounts"))
    write(archive, a="12 EUR and 3 USD", b="no sum")
    extract(archive, records, settings=Settings(enrich="amounts"))
    assert fields(records) == {"a.txt": {"currency": ["EUR", "USD"]}}


def test_turning_a_cheap_one_on_calls_no_reader_and_keeps_to_the_time_limit(archive, records, monkeypatch):
    write_zip(archive / "a.zip", {"b.txt": "two"})
    write(archive, c="three")
    extract(archive, records)
    before = read_records(records)
    first = extract(archive, records, settings=Settings(enrich="shout"), limits=Limits(time_limit=0))
    assert (first.read, first.pending, fields(records)) == (0, 1, {"a.zip!/b.txt": {"loud": "TWO"}})
    assert (extract(archive, records).read, len(fields(records))) == (0, 2)
    monkeypatch.setattr(local, "read_files", None)  # turning it off opens no file
    assert extract(archive, records, settings=Settings(enrich="no-shout")).options == []
    assert (read_records(records), extract(archive, records).restamped) == (before, 0)


@pytest.mark.parametrize(
    ("typed", "remembered", "expected"),
    [
        (["Slow, shout"], [], ["shout", "slow"]),
        (["shout"], ["slow"], ["shout", "slow"]),
        (["no-slow", "no-language"], ["shout", "slow"], ["no-language", "shout"]),
        (["language"], ["no-language"], []),
        ([""], ["no-language", "slow"], []),
        (["no-gone"], ["gone"], []),
    ],
)
def test_a_choice_changes_only_the_enrichers_that_it_names(typed, remembered, expected):
    assert registry.merged_choice(typed, remembered) == expected


@pytest.mark.parametrize(
    ("name", "advice"), [("shuot", "There are: language, meaning, shout"), ("no-ocr", "--ocr")]
)
def test_an_unknown_name_is_refused_before_anything_is_written(archive, records, name, advice):
    write(archive, a="one")
    with pytest.raises(UsageError, match=advice):
        extract(archive, records, settings=Settings(enrich=name))
    assert not records.exists()


@RUNNERS
def test_a_costly_one_gets_each_content_once_and_in_batches(archive, records, batches, runner):
    write(archive, a="same", z="same")
    write_zip(archive / "b.zip", {f"{n}.txt": f"m{n}" for n in range(4)} | {"5.txt": "m0", "6.txt": "same"})
    write_pdf(archive / "c.pdf", "not wanted")
    summary = extract(archive, records, settings=SLOW, runner=runner)
    assert (summary.enriched, batches()) == ({"slow": 3}, ["m0|m1|m2", "m3", "same"])
    assert len(fields(records)) == 8
    (archive / "a.txt").rename(archive / "moved.txt")
    shutil.copy(archive / "b.zip", archive / "copy.zip")
    write_zip(archive / "b.zip", {"renamed.txt": "m3", "new.txt": "fresh"})
    (archive / "z.txt").chmod(0o600)
    extract(archive, records, settings=Settings(constants="project=quay"), runner=runner)
    assert batches() == ["fresh"]
    assert {one["length"] for one in fields(records).values() if "length" in one} == {"2 v1", "4 v1", "5 v1"}
    assert sum("length" in one for one in fields(records).values()) == 10
    assert extract(archive, records, runner=runner).enriched == {}


def test_a_costly_one_waits_until_all_is_read_and_keeps_to_the_time_limit(archive, records, batches):
    write(archive, a="one", b="three")
    runs = [extract(archive, records, settings=SLOW, limits=Limits(time_limit=0)) for _ in range(4)]
    assert [(one.read, one.enriched, one.pending) for one in runs] == [
        (1, {}, 1),
        (1, {"slow": 0}, 2),
        (0, {"slow": 1}, 1),
        (0, {"slow": 1}, 0),
    ]
    assert batches() == ["one", "three"]


def test_results_outlive_their_file_while_another_may_have_its_content(archive, records, batches):
    write(archive, a="one")
    extract(archive, records, settings=SLOW)
    (archive / "a.txt").unlink()
    write(archive, big="words " * 500)
    write_zip(archive / "b.zip", {"a.txt": "one"})
    while extract(archive, records, limits=Limits(time_limit=0)).pending:
        pass
    assert (batches().count("one"), fields(records)["b.zip!/a.txt"]) == (1, {"length": "3 v1"})


def test_old_results_stay_until_a_new_version_has_replaced_them(archive, records, batches, monkeypatch):
    write(archive, a="one", b="three")
    extract(archive, records, settings=SLOW)
    monkeypatch.setattr(Slow, "version", 2)
    extract(archive, records, limits=Limits(time_limit=0))
    assert sorted(one["length"][-2:] for one in fields(records).values()) == ["v1", "v2"]
    extract(archive, records, settings=Settings(enrich="no-slow"))
    assert (fields(records), len(batches())) == ({}, 3)


@RUNNERS
def test_files_wait_for_an_enricher_that_cannot_run(archive, records, monkeypatch, runner):
    write(archive, a="one")
    with monkeypatch.context() as patch:
        patch.setenv("NO_MODEL", "1")
        summary = extract(archive, records, settings=SLOW, runner=runner)
    assert (summary.enrichers_lack["slow"].endswith("Install its model."), summary.pending) == (True, 0)
    summary = extract(archive, records, runner=runner)
    assert (summary.enriched, summary.enrichers_lack) == ({"slow": 1}, {})


@pytest.mark.parametrize(("text", "said"), [("poison", "ValueError"), ("fatal", "crashed: it ended")])
def test_a_failure_is_named_loses_no_text_and_is_tried_again_but_not_for_ever(
    archive, records, monkeypatch, text, said
):
    write(archive, a="one")
    write_zip(archive / "b.zip", {"c.txt": text})
    with monkeypatch.context() as patch:
        patch.setenv("BROKEN", "1")
        reporter, limits = Listening(), Limits(max_attempts=2)
        runs = [extract(archive, records, settings=SLOW, limits=limits, reporter=reporter) for _ in range(3)]
    assert [one.enriched for one in runs] == [{"slow": 2}, {"slow": 1}, {}]
    assert [one.startswith(f"{archive}/b.zip: slow failed: {said}") for one in reporter.problems] == [
        True
    ] * 2
    assert text not in str(reporter.problems)
    assert (read_records(records)["b.zip!/c.txt"].text, list(fields(records))) == (text, ["a.txt"])
    extract(archive, records, limits=Limits(retry_failed=True))
    assert (len(fields(records)), extract(archive, records).unchanged) == (2, 2)


def test_a_failure_costs_only_its_document_and_its_enricher(archive, records, tesseract, monkeypatch):
    write_zip(
        archive / "a.zip", {"b.txt": "one", "c.txt": "poison", "d.txt": "two", "e.txt": "x", "f.png": scan(0)}
    )
    monkeypatch.setenv("BROKEN", "1")
    for _ in range(4):
        summary = extract(archive, records, settings=Settings(enrich="slow", ocr="never"))
    assert (summary.enriched, summary.enrichers_failed, len(fields(records))) == ({}, {"slow": 1}, 3)
    summary = extract(archive, records, settings=Settings(ocr="auto"))
    assert (summary.ocr_read, summary.enriched, summary.enrichers_failed) == (1, {}, {"slow": 1})
    monkeypatch.delenv("BROKEN")
    monkeypatch.setattr(Slow, "version", 2)
    assert (extract(archive, records).enrichers_failed, len(fields(records))) == ({}, 4)


@pytest.mark.parametrize(
    ("is_on_at_first", "text", "said"),
    [
        (True, "poison", "ValueError"),
        (False, "poison", "ValueError"),
        (True, "fatal", "crashed: it ended with SIGABRT"),
        (False, "fatal", "crashed: it ended with SIGABRT"),
        (False, "endless", "timeout: it made no progress; raise --timeout"),
    ],
)
def test_a_cheap_ones_failure_is_named_loses_no_text_and_is_tried_again_but_not_for_ever(
    archive, records, is_on_at_first, text, said
):
    write(archive, a=text, b="two")
    if not is_on_at_first:
        extract(archive, records)
    reporter, limits = Listening(), Limits(max_attempts=2, timeout=1 if text == "endless" else 60)
    for _ in range(3):
        summary = extract(
            archive, records, settings=Settings(enrich="shout"), limits=limits, reporter=reporter
        )
    assert reporter.problems == [f"{archive}/a.txt: shout failed: {said}"] * 2
    assert (summary.enrichers_failed, summary.restamped) == ({"shout": 1}, 0)
    assert (read_records(records)["a.txt"].text, list(fields(records))) == (text, ["b.txt"])
    write(archive, a="poison")
    with pytest.raises(DocbargeError, match="shout failed"):
        inspect(archive / "a.txt", settings=Settings(enrich="shout"))


@pytest.mark.parametrize("found", [{}, {"author": "Bob", "status": "lost"}])
def test_a_new_version_replaces_the_old_results_and_none_of_the_readers(archive, records, monkeypatch, found):
    write(archive, a="one")
    extract(archive, records, settings=Settings(enrich="shout"))
    registry.ENRICHERS[registry.ENRICHERS.index(Shout)] = Fixed
    monkeypatch.setenv("FOUND", json.dumps(found))
    extract(archive, records)
    meta = read_records(records)["a.txt"].meta
    assert (meta.get("fields", {}), meta["status"], "author" in meta) == (found, "ok", False)


def test_a_version_with_a_space_is_refused(archive, records, monkeypatch):
    write(archive, a="one")
    monkeypatch.setattr(Shout, "version", "1 b")
    with pytest.raises(UsageError, match="without spaces"):
        extract(archive, records, settings=Settings(enrich="shout"))


def test_a_retired_record_that_names_an_excluded_file_goes_at_once(archive, records, monkeypatch):
    shutil.copy(CHECKOUT / "tests/formats/golden/files/letter.msg", archive)
    monkeypatch.setattr(registry, "ENRICHERS", [Everything])
    extract(archive, records, settings=SLOW)
    (archive / "letter.msg").unlink()
    write(archive, x="one", y="two", z="three")

    def is_named():
        return any(b"a.txt" in file.read_bytes() for file in records.rglob("part-*"))

    extract(archive, records, limits=Limits(time_limit=0))
    assert is_named()
    extract(archive, records, settings=Settings(exclude="letter.msg!/a.txt"), limits=Limits(time_limit=0))
    assert not is_named()

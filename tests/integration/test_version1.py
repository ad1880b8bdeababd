"""An index of format version 1 is searched as it is, and later runs keep all that it holds."""

import io
import itertools
import shutil

import pytest

from docbarge.api import ask, search
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import read_indices, require_index
from docbarge.elastic.reader import IndexReader
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.load import index_records
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.pipeline.verify import verify
from docbarge.search.request import Facet
from tests.crashing import Crash, crashing_requests
from tests.released.stored import ROOT, as_in_version_1, restore_files, restore_index
from tests.running import run
from tests.scans import scan


@pytest.fixture
def folder(archive, tesseract):
    """The stored record folder, where `ingest` looks for it."""
    restore_files(archive, path := DefaultFolders(ROOT, ROOT).for_new_archive().store.path)
    yield path
    assert not tesseract.calls()


def held(server, index):
    """The documents, without the fields that version 1 lacks."""
    sources = (hit["_source"] for hits in IndexReader(server, index).scan({}) for hit in hits)
    return {(one["path"], one["title"]): as_in_version_1(one) for one in sources}


def generations(server, index):
    return {one.name: one.is_outdated for one in read_indices(server, f"{index}-*")}


def test_it_is_searched_and_verified_as_it_is(folder, server, index):
    restore_index(server, index, folder)
    for query in ("dredged", "dues", "station", "cargo", "quay", "fee:12", "dred*"):
        assert search(server, query, index=index).total == 1, query
    assert ask(server, "What was dredged?", index=index).passages[0].text == "dredging goes on"
    assert search(server, "date:>1990", index=index, facets=True).facets[Facet.YEAR].by_value
    assert "options: --exclude private/" in run("status", "--index", index).stdout
    assert not verify(folder, index, deep=True).counts
    assert "loading upgrades it" in run("index", folder, "--index", index, "--dry-run").stderr
    assert generations(server, index) == {f"{index}-000001": True}


def test_index_upgrades_it_and_keeps_what_was_added_by_hand(folder, server, index):
    stored = restore_index(server, index, folder)
    old = f"/{index}-000001"
    server.request("PUT", f"{old}/_settings", {"refresh_interval": "3s", "max_result_window": 20000})
    added = {"grade": {"type": "byte"}, "fields": {"properties": {"sum": {"type": "long"}}}}
    added["title"] = require_index(server, index).properties["title"] | {"meta": {"owner": "desk"}}
    server.request("PUT", f"{old}/_mapping", {"properties": added})
    long = {"path": "/by/hand", "title": "log", "text": "tide " * 300_000 + "wreck12", "grade": 3}
    server.request("PUT", f"{old}/_doc/own?refresh=true", long)
    assert search(server, "wreck", index=index).suggestions == ["wreck*"]

    done = run("index", folder, "--index", index)

    assert "loading upgrades it" in done.stderr
    assert generations(server, index) == {f"{index}-000002": False}
    found, new = held(server, index), require_index(server, index)
    assert found.pop(("/by/hand", "log"))["section_count"] == 2
    assert found == stored
    assert [hit.id for hit in search(server, "wreck", index=index).hits] == ["own"]
    assert (new.settings["refresh_interval"], new.settings["max_result_window"]) == ("3s", "20000")
    assert new.properties["title"]["meta"] == {"owner": "desk"}
    assert new.properties["grade"] == {"type": "byte"}
    assert new.properties["fields"]["properties"]["sum"] == {"type": "long"}
    assert "upgrades" not in run("index", folder, "--index", index).stderr


def assert_upgraded(server, archive, index, stored):
    found, tar = held(server, index), (f"{ROOT}/logs.tar", "logs.tar")
    assert "hard-links" in stored[tar]["meta"]
    assert "hard-links" not in found[tar]["meta"]  # the link is in the excluded folder
    assert found | {tar: None} == stored | {tar: None}
    assert list(generations(server, index).values()) == [False]
    assert require_index(server, index).layout.language == "english"
    assert not verify(archive, index, deep=True).counts


@pytest.mark.parametrize("rebuild", [False, True])
def test_the_next_ingest_keeps_its_documents_and_options(folder, server, archive, index, rebuild):
    stored = restore_index(server, index, folder)
    assert ingest(archive, Destination(index, rebuild=rebuild)).extract.records == str(folder)
    assert_upgraded(server, archive, index, stored)


@pytest.mark.matrix
def test_an_upgrade_survives_a_kill_before_each_request(
    folder, server, archive, index, tmp_path, monkeypatch
):
    """Reads change nothing, so one kill stands for all those between two writes."""
    shutil.copytree(folder, saved := tmp_path / "saved")
    monkeypatch.setattr("docbarge.elastic.generations._DRAIN_SECONDS", 0)
    monkeypatch.setattr("docbarge.elastic.archive_list._ABANDONED_SECONDS", 0.1)
    for writes in itertools.count():
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
        stored = restore_index(server, name := f"{index}{writes}", folder)
        try:
            with crashing_requests(writes):
                ingest(archive, name, records=folder)
        except Crash:
            assert held(server, name).keys() == stored.keys()
            assert search(server, "dredged", index=name).total == 1
        else:
            break
        assert ingest(archive, name, records=folder).index.clean()
        assert_upgraded(server, archive, name, stored)
        server.request("DELETE", f"/{require_index(server, name).name}")
    assert writes > 10


def test_an_index_that_cannot_be_upgraded_still_gets_changes_and_exclusions(folder, server, archive, index):
    restore_index(server, index, folder)
    server.request("PUT", f"/{index}-filling")  # the name that a rebuild needs
    (archive / "long.txt").write_text("tide\n" * 300_000 + "wreck")
    done = run("ingest", archive, "--index", index, "--exclude", "reports/", code=1)
    assert "was not upgraded" in done.stdout
    assert [search(server, query, index=index).total for query in ("tide wreck", "tonnage")] == [1, 0]
    server.request("DELETE", f"/{index}-filling")
    assert ingest(archive, index).index.rebuilt


def test_a_bad_line_does_not_hold_up_an_upgrade(folder, server, index):
    restore_index(server, index, folder)
    summary = index_records(io.BytesIO(b"/a\tb\tc\nno record\n"), index)
    assert (summary.refused, summary.rebuilt.index) == (1, f"{index}-000002")


def test_an_index_that_is_closed_to_writes_is_not_replaced(folder, server, index):
    restore_index(server, index, folder)
    server.request("PUT", f"/{index}-000001/_settings", {"blocks.write": True})
    assert index_records(folder, index).sent == 0
    assert generations(server, index) == {f"{index}-000001": True}


def test_an_index_does_not_take_the_exclusions_of_one_that_shared_its_folder(folder, server, archive, index):
    restore_index(server, index, folder, {})
    ingest(archive, Destination(index))
    assert search(server, "salaries", index=index).total == 1


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.matrix
def test_two_indices_that_shared_the_folder_each_keep_their_exclusions(folder, server, archive, index, order):
    strict = f"{index}-strict"
    restore_index(server, index, folder)
    restore_index(server, strict, folder, {"exclude": ["private/", "reports/"]})
    assert "Which is meant?" in run("ingest", archive, code=2).stderr
    for name in [index, strict][::order] * 2:
        ingest(archive, Destination(name))
    assert [search(server, "tonnage", index=name).total for name in (index, strict)] == [1, 0]
    assert [search(server, "dues OR salaries", index=name).total for name in (index, strict)] == [1, 1]


def test_a_failed_upgrade_is_not_clean_though_ocr_follows_it(server, archive, records, index, tesseract):
    restore_files(archive, records)
    restore_index(server, index, records)
    server.request("PUT", f"/{index}-filling")
    (archive / "new.png").write_bytes(scan(0))
    assert "by OCR" in run("ingest", archive, "--records", records, "--index", index, code=1).stdout
    assert ", not clean" in run("status", "--index", index).stdout

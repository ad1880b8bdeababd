"""An index of format version 1 is searched as it is, and later runs keep all that it holds."""

import pytest

from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import require_index
from docbarge.elastic.reader import IndexReader
from docbarge.pipeline.ingest import ingest
from docbarge.pipeline.load import index_records
from docbarge.pipeline.record_places import DefaultFolders
from docbarge.pipeline.verify import verify
from docbarge.search.hits import search
from tests.released.stored import ROOT, restore_files, restore_index
from tests.running import run


@pytest.fixture
def folder(archive, tesseract):
    """The stored record folder, where `ingest` looks for it."""
    restore_files(archive, path := DefaultFolders(ROOT, ROOT).for_new_archive().store.path)
    yield path
    assert not tesseract.calls()


def held(server, index):
    return {
        (hit["_source"]["path"], hit["_source"]["title"]): hit["_source"]
        for hits in IndexReader(server, index).scan({})
        for hit in hits
    }


def test_it_is_searched_verified_and_indexed_as_it_is(folder, server, index):
    stored = restore_index(server, index, folder)
    for query in ("dredged", "dues", "station", "cargo", "quay", "fee:12"):
        assert search(server, query, index=index).total == 1, query
    assert "options: --exclude private/" in run("status", "--index", index).stdout
    assert not verify(folder, index, deep=True).counts
    assert index_records(folder, Destination(index)).unchanged == len(stored) - 2
    assert held(server, index) == stored


@pytest.mark.parametrize("rebuild", [False, True])
def test_the_next_ingest_keeps_its_documents_and_options(folder, server, archive, index, rebuild):
    stored = restore_index(server, index, folder)
    assert ingest(archive, Destination(index, rebuild=rebuild)).extract.records == str(folder)
    found, tar = held(server, index), (f"{ROOT}/logs.tar", "logs.tar")
    assert "hard-links" in stored.pop(tar)["meta"]
    assert "hard-links" not in found.pop(tar)["meta"]  # the link is in the excluded folder
    assert found == stored
    assert require_index(server, index).layout.language == "english"
    assert not verify(archive, index, deep=True).counts


def test_an_index_does_not_take_the_exclusions_of_one_that_shared_its_folder(folder, server, archive, index):
    restore_index(server, index, folder, {})
    ingest(archive, Destination(index))
    assert search(server, "salaries", index=index).total == 1


@pytest.mark.parametrize("order", [1, -1])
def test_two_indices_that_shared_the_folder_each_keep_their_exclusions(folder, server, archive, index, order):
    strict = f"{index}-strict"
    restore_index(server, index, folder)
    restore_index(server, strict, folder, {"exclude": ["private/", "reports/"]})
    assert "Which is meant?" in run("ingest", archive, code=2).stderr
    for name in [index, strict][::order] * 2:
        ingest(archive, Destination(name))
    assert [search(server, "tonnage", index=name).total for name in (index, strict)] == [1, 0]
    assert [search(server, "dues OR salaries", index=name).total for name in (index, strict)] == [1, 1]

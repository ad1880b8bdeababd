"""An index of format version 2 is searched as it is, and later runs keep all that it holds."""

import pytest

from docbarge.api import Destination, ask, ingest, search, verify
from docbarge.elastic.reader import IndexReader
from tests.released.stored import as_in_version_1, restore_files, restore_index

QUERIES = (
    "dredged",
    "dues",
    "shipwreck",
    "takeover",
    "quay",
    "fee:12",
    "subject:cranes",
    "matter:17 tonnage",
)


@pytest.fixture
def stored(server, archive, records, index, tesseract):
    restore_files(archive, records, version=2)
    yield restore_index(server, index, records, version=2)
    assert not tesseract.calls()


def assert_all_is_found(server, index):
    assert [search(server, query, index=index).total for query in QUERIES] == [1] * len(QUERIES)
    assert search(server, "salaries OR wages", index=index).total == 0


def test_it_is_searched_as_it_is(stored, server, index):
    assert_all_is_found(server, index)
    assert ask(server, "What was dredged?", index=index).passages[0].text == "dredging goes on"
    assert search(server, "restricted:true", index=index).total == 1


@pytest.mark.parametrize("rebuild", [False, True])
def test_the_next_ingest_keeps_its_documents(stored, server, archive, records, index, rebuild):
    assert ingest(archive, Destination(index, rebuild=rebuild), records=records).index.clean()
    sources = (hit["_source"] for hits in IndexReader(server, index).scan({}) for hit in hits)
    assert {(one["path"], one["title"]): as_in_version_1(one) for one in sources} == stored
    assert_all_is_found(server, index)
    assert not verify(records, index, deep=True).counts

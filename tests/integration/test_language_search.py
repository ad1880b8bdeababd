"""Searching by a document's language."""

import io
import json
from dataclasses import replace

import pytest

from docbarge.api import export, index_records, ingest, search
from docbarge.elastic.archive_list import update_archives
from tests.making import record_line
from tests.released.stored import restore_index

LINES = [
    record_line("/de", language="de", fields={"language": "legal", "lang": "cobol"}),
    record_line("/gd", "tide " * 300_000 + "words", language="gd"),
    record_line("/en", "german words", language="en"),
    record_line("/none"),
]


def found(server, index, query, **more):
    results = search(server, query, index=index, **more)
    return " ".join(sorted(hit.path[1:] for hit in results.hits)), results.notices


@pytest.fixture
def loaded(server, index):
    index_records(io.BytesIO(b"".join(LINES[1:]) + record_line("/de", language="de")), index)


@pytest.mark.conformance
@pytest.mark.usefixtures("loaded")
def test_a_query_or_a_filter_names_a_language(server, index):
    expected = {
        "lang:de": "de",
        "Language:GERMAN": "de",
        'words lang:"Scottish Gaelic"': "gd",
        "lang:(de OR english)": "de en",
        "words -lang:de": "en gd none",
        "-has:lang": "none",
    }
    assert {query: found(server, index, query) for query in expected} == {
        query: (paths, []) for query, paths in expected.items()
    }
    results = search(server, "words", index=index, filters={"language": "German"}, facets="language")
    assert [hit.language for hit in results.hits] == ["de"]
    assert results.facets["language"].by_value == {"de": 1, "en": 1, "gd": 1}
    export(server, "lang:german", index=index, jsonl=(lines := io.BytesIO()))
    assert json.loads(lines.getvalue())["path"] == "/de"


@pytest.mark.usefixtures("loaded")
def test_an_unknown_language_is_explained(server, index):
    notice = "`germn` is no language that docbarge detects. Did you mean `lang:german`?"
    assert found(server, index, "lang:germn") == ("", [notice])
    assert found(server, index, "", filters={"language": "germn"}) == ("", [notice])


@pytest.mark.parametrize(("name", "value"), [("language", "legal"), ("lang", "cobol")])
def test_an_own_field_of_the_same_name_keeps_its_long_name(server, index, name, value):
    index_records(io.BytesIO(LINES[0]), index)
    assert found(server, index, f"fields.{name}:{value}") == ("de", [])
    assert found(server, index, f"{name}:de") == (
        "de",
        [f"`{name}:` is docbarge's field. Your own is `fields.{name}:`."],
    )


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_index_says_that_it_has_no_languages(server, index, records, version):
    restore_index(server, old := f"{index}-old", records, version=version)
    notice = f"The index {old} has no field for the detected language. Its next `ingest` adds it."
    assert found(server, old, "lang:en") == ("", [notice])
    assert found(server, old, "", filters={"language": "en"}) == ("", [notice])
    assert search(server, "dredged", index=old, facets=True).notices == []

    index_records(io.BytesIO(LINES[2]), index)
    assert found(server, [old, index], "language:english", facets=True) == ("en", [notice])


@pytest.mark.parametrize("name", ["language", "lang"])
def test_an_older_index_keeps_its_own_field_of_the_same_name(server, index, records, name):
    restore_index(server, index, records, version=2)
    server.request("PUT", f"/{index}/_doc/a?refresh=true", {"path": "/own", "fields": {name: "German"}})
    assert found(server, index, f"{name}:german") == ("own", [])


def test_a_field_that_was_mapped_by_hand_keeps_its_meaning(server, index, records):
    restore_index(server, index, records, version=2)
    server.request("PUT", f"/{index}/_mapping", {"properties": {"language": {"type": "text"}}})
    server.request("PUT", f"/{index}/_doc/a?refresh=true", {"path": "/own", "language": "German"})
    assert found(server, index, "language:german", facets=True) == ("own", [])


def test_an_archive_with_older_records_is_named_in_a_new_index(server, index, archive, records):
    (archive / "a.txt").write_text("words")
    ingest(archive, index, records=records)
    assert search(server, "lang:en", index=index).notices == []
    update_archives(server, index, lambda held: [replace(one, format=2) for one in held.archives])
    assert search(server, "lang:en", index=index).notices == [
        f"`lang:` can find nothing of {archive}, until it is ingested again."
    ]

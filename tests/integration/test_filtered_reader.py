"""Nothing that a user's filter does not cover is sent for that user."""

import io

import pytest

from docbarge.api import Destination, IndexLayout, index_records, search
from docbarge.elastic.filterable import Unfilterable
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from tests.gateway import ELASTIC, gateway
from tests.making import record_line

PATHS = {"terms": {"field": "path"}}
LOOKUP = {"terms": {"path": {"index": "a", "id": "hidden", "path": "path"}}}
VECTOR = {"field": "vector", "query_vector": [1.0]}
ESCAPING = [
    ("knn", {"knn": VECTOR}),
    ("retriever", {"retriever": {"knn": VECTOR}}),
    ("suggest", {"suggest": {"a": {"text": "salaris", "term": {"field": "text"}}}}),
    ("rescore", {"rescore": {"query": {"rescore_query": LOOKUP}}}),
    ("fuzzy", {"query": {"fuzzy": {"text": {"value": "salaris"}}}}),
    ("explain", {"explain": True}),
    ("profile", {"profile": True}),
    ("runtime_mappings", {"runtime_mappings": {"a": {"type": "lookup", "target_index": "a"}}}),
    ("aggregations", {"aggregations": {"a": {"global": {}}}}),
    ("global", {"aggs": {"a": {"global": {}, "aggs": {"b": PATHS}}}}),
    ("significant_terms", {"aggs": {"a": PATHS | {"aggs": {"b": {"significant_terms": {"field": "path"}}}}}}),
    ("min_doc_count", {"aggs": {"a": {"terms": {"field": "path", "min_doc_count": 0}}}}),
    ("min_doc_count", {"aggs": {"a": {"terms": {"field": "path", "min_doc_count": "0"}}}}),
    ("inner_hits", {"collapse": {"field": "path", "inner_hits": {"name": "a"}}}),
    ("more_like_this", {"query": {"bool": {"should": [{"more_like_this": {"like": [{"_id": "hidden"}]}}]}}}),
    ("wrapper", {"query": {"constant_score": {"filter": {"wrapper": {"query": "e30="}}}}}),
    ("terms lookup", {"query": {"dis_max": {"queries": [{"bool": {"must_not": LOOKUP}}]}}}),
    ("terms lookup", {"aggs": {"a": {"filter": LOOKUP}}}),
    ("terms lookup", {"aggs": {"a": {"filters": {"filters": [LOOKUP]}}}}),
    ("terms lookup", {"aggs": {"a": {"filters": {"filters": {"b": LOOKUP}}}}}),
    ("terms lookup", {"highlight": {"fields": {"text": {"highlight_query": LOOKUP}}}}),
    ("terms lookup", {"sort": [{"a.b": {"nested": {"path": "a", "filter": LOOKUP}}}]}),
]


@pytest.fixture
def reader():
    """A user's reader, on a stand-in that fails the test if it is asked to search."""
    paths = []
    with gateway("", lambda request: paths.append(request.path) or (200, ELASTIC, b'{"id": "1"}')) as url:
        yield IndexReader(Server(Target((url,))), "a", visible={"term": {"access_terms": "known"}})
    assert not any("_search" in path for path in paths)


@pytest.mark.parametrize(("part", "body"), ESCAPING, ids=[part for part, _ in ESCAPING])
def test_a_part_that_would_escape_the_filter_is_refused(reader, part, body):
    with pytest.raises(Unfilterable, match=part):
        reader.search(body)


def test_a_scan_is_checked_too(reader):
    with pytest.raises(Unfilterable, match="knn"):
        next(reader.all_sections().scan({"knn": VECTOR}))


@pytest.mark.parametrize("option", ["q", "query", "suggest_field", "params", "search_pipeline"])
def test_an_option_that_would_escape_the_filter_is_refused(reader, option):
    with pytest.raises(Unfilterable, match=option):
        reader.search({}, **{option: "a"})


def load(index, visible, hidden):
    lines = record_line("/open", visible, access=["*"], restricted=False)
    lines += record_line("/closed", hidden, access=["uid:4242"], restricted=False)
    index_records(io.BytesIO(lines), Destination(index, IndexLayout("english")))


def suggestion(server, index, query):
    return search(server, query, index=index, as_user="nobody").suggestion


@pytest.mark.conformance
def test_a_suggestion_is_no_form_of_a_word_that_only_a_hidden_file_has(server, index):
    load(index, "a Merger is near", "mergers")
    assert suggestion(server, index, "mergerz") == "merger"
    assert suggestion(server, index, "mergersz") == "merger"


@pytest.mark.conformance
def test_hidden_words_do_not_decide_whether_there_is_a_suggestion(server, index):
    load(index, "tide " * 250_000 + "harbour", " ".join(f"harbor{letter}" for letter in "abcdfghjk"))
    assert suggestion(server, index, "harborx tide") == "harbour tide"
    assert suggestion(server, index, "salaris tide") == "tide"
    assert suggestion(server, index, "titel") == "title"

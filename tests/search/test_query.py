"""From a typed query to the server's query language."""

import pytest

from docbarge.elastic.dialect import Dialect
from docbarge.elastic.schema import mapping
from docbarge.errors import UsageError
from docbarge.search.query import MAX_TERMS, Translation

OWN = {"fields": {"properties": {"matter": {"type": "text"}, "title": {"type": "text"}}}}
PROPERTIES = mapping(Dialect())["properties"] | OWN


def only(query, properties=PROPERTIES):
    """The clause for a query of one term, without the bonus for a match in the title."""
    must = Translation(query, properties).clause()["bool"]["must"]
    (clause,) = must if isinstance(must, list) else must["bool"]["must"]
    return clause


def test_a_word_is_looked_for_in_the_weighted_fields_and_the_users_own():
    assert set(only("tax")["multi_match"]["fields"]) == {
        *("title^3", "name^3", "headings^2", "keywords^1.5", "description^1", "author^1", "text^1"),
        *("path.words^0.5", "fields.matter", "fields.title", "name.parts^3", "path.parts^0.5"),
    }


def test_another_programs_index_is_searched_in_the_fields_that_it_has():
    properties = {name: {"type": "text"} for name in ("path", "title", "text")}
    assert set(only("tax", properties)["multi_match"]["fields"]) == {"title^3", "text^1", "path^0.5"}


@pytest.mark.parametrize(
    ("query", "text", "fields"),
    [
        ("matter:harbour", "harbour", ["fields.matter"]),
        ("title:harbour", "harbour", ["title"]),
        ("name:harbour", "harbour", ["name", "name.parts"]),
        ("status:FAILED", "failed", ["status"]),
        ("folders:/srv/a/", "/srv/a", ["folders"]),
    ],
)
def test_a_named_field(query, text, fields):
    match = only(query)["multi_match"]
    assert (match["query"], match["fields"]) == (text, fields)


@pytest.mark.parametrize(
    ("query", "field", "limits"),
    [
        ("modified:2019", "modified", {"gte": "2019||/y", "lte": "2019||/y"}),
        ("modified:<=2019-03", "modified", {"lte": "2019-03||/M"}),
        ("pages:>100", "pages", {"gt": "100"}),
    ],
)
def test_dates_and_numbers_are_ranges(query, field, limits):
    found = only(query)["range"][field]
    assert {name: value for name, value in found.items() if name != "format"} == limits


@pytest.mark.parametrize("query", ["modified:2019-13", "pages:many", "pages:99999999999"])
def test_a_value_that_the_server_would_refuse_is_not_sent(query):
    assert only(query) == {"match_none": {}}


def test_only_words_that_a_hit_may_have_in_its_text_are_marked():
    marked = Translation("tax -draft title:a text:b", PROPERTIES).highlight_clause()
    assert [one["multi_match"]["query"] for one in marked["bool"]["should"]] == ["tax", "b"]


def test_too_many_words_are_refused():
    Translation("word " * MAX_TERMS, PROPERTIES)
    with pytest.raises(UsageError, match="at most 64"):
        Translation("word " * (MAX_TERMS + 1), PROPERTIES)


def test_a_phrase_that_could_be_lost_between_two_sections_is_refused():
    with pytest.raises(UsageError, match="at most 10,000"):
        Translation('"' + "word " * 2001, PROPERTIES)

"""From a typed query to the server's query language."""

import pytest

from docbarge.elastic.dialect import Dialect
from docbarge.elastic.schema import mapping
from docbarge.query.syntax import parse
from docbarge.search.scope import field_types
from docbarge.search.translate.translation import Translation

OWN = {"fields": {"properties": {"matter": {"type": "text"}, "title": {"type": "text"}}}}
PROPERTIES = mapping(Dialect.key_value_type)["properties"] | OWN


def only(query, properties=PROPERTIES):
    """The clause for a query of one term, without the bonus for a match in the title."""
    must = Translation(parse(query, field_types(properties)).query, properties, Dialect(None), {}).clause()[
        "bool"
    ]["must"]
    (clause,) = must if isinstance(must, list) else must["bool"]["must"]
    return clause


def test_a_word_is_looked_for_in_the_weighted_fields_and_the_users_own():
    assert set(only("tax")["multi_match"]["fields"]) == {
        *("title^3", "name^3", "headings^2", "keywords^1.5", "description^1", "author^1", "text^1"),
        *("relative_path^0.5", "fields.matter", "fields.title", "name.parts^3", "relative_path.parts^0.5"),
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

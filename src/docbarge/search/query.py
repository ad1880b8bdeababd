"""Translates a parsed query to Elasticsearch's query DSL, for whatever fields an index has."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from docbarge.errors import UsageError
from docbarge.fields import FIELDS, FieldType
from docbarge.search.syntax import Either, Every, Not, Query, Term, parse, positive_terms

MAX_TERMS = 64
# A field is weighted under both `name` and `name.words`, because another program's index may map it as text
# where docbarge's has the text in a subfield.
_WEIGHTS = {field.name: field.weight for field in FIELDS if field.weight} | {
    f"{field.name}.words": field.weight
    for field in FIELDS
    if field.weight and field.type is FieldType.EXACT_AND_WORDS
}
_NAMING = [field.name for field in FIELDS if field.names_document]
# This is more than BM25 gives for a word in the body, however rare the word is and however often it occurs.
_NAMING_BONUS = 100
_ROUNDING = {len("2019"): "y", len("2019-03"): "M", len("2019-03-01"): "d"}
_BOUNDS = {"": ("gte", "lte"), "<": ("lt",), "<=": ("lte",), ">": ("gt",), ">=": ("gte",)}
_DIGITS = {"integer": 9, "long": 18}

Clause = dict[str, Any]


class Translation:
    """A user's query, parsed and translated for an index with the given mapping properties."""

    def __init__(self, text: str, properties: dict[str, Any]) -> None:
        self._types = dict(_field_types(properties))
        # Custom fields can also be named without `fields.`, unless a built-in field has the same name.
        self._own = {name: f"fields.{name}" for name in properties.get("fields", {}).get("properties", {})}
        self._query = parse(text, {*self._types, *self._own})
        self._terms = positive_terms(self._query)
        if _size(self._query) > MAX_TERMS:
            raise UsageError(
                f"a query takes at most {MAX_TERMS} words or phrases. Put long passages in quotes."
            )

    def clause(self) -> Clause:
        if not self._query.parts:
            return {"match_none": {}}
        clause = self._clause(self._query, self._weighted(*_WEIGHTS) + list(self._own.values()))
        if any(term.field is None for term in self._terms):
            named = self._clause(self._query, self._weighted(*_NAMING))
            bonus = {"constant_score": {"filter": named, "boost": _NAMING_BONUS * len(self._terms)}}
            return {"bool": {"must": clause, "should": bonus}}
        return clause

    def highlight_clause(self) -> Clause | None:
        """Returns the query for highlighting the body text, or None if no term applies to it."""
        phrases = [{"match_phrase": {"text": t.text}} for t in self._terms if t.field in (None, "text")]
        return {"bool": {"should": phrases}} if phrases else None

    def _weighted(self, *names: str) -> list[str]:
        return [f"{name}^{_WEIGHTS[name]}" for name in names if self._types.get(name) == "text"] or ["text"]

    def _clause(self, query: Query, fields: list[str]) -> Clause:
        match query:
            case Not(part):
                return {"bool": {"must_not": self._clause(part, fields)}}
            case Every(parts):
                return {"bool": {"must": [self._clause(part, fields) for part in parts]}}
            case Either(parts):
                return {"bool": {"should": [self._clause(part, fields) for part in parts]}}
            case Term(text, field) if field:
                return self._in_field(text, field)
            case _:
                return _phrase(query.text, fields)

    def _in_field(self, text: str, field: str) -> Clause:
        field = field if field in self._types else self._own.get(field, field)
        kind = self._types.get(field)
        if kind in ("date", "long", "integer"):
            return _range(text, field, kind)
        if kind == "keyword" and field == "type" and text.isalnum():  # type:pdf
            return {"wildcard": {field: f"*{text.lower()}*"}}
        if kind == "keyword" and field in ("status", "folders", "root"):
            text = text.lower() if field == "status" else text.rstrip("/") or text
        return _phrase(text, [field, f"{field}.words"] if f"{field}.words" in self._types else [field])


def _phrase(text: str, fields: list[str]) -> Clause:
    """Returns a phrase query.

    It is also used for one word, since `e-mail`, `a/b` or a Chinese word is several adjacent tokens.
    """
    match = {"query": text, "fields": fields, "type": "phrase", "tie_breaker": 0.3, "lenient": True}
    return {"multi_match": match}


def _range(text: str, field: str, kind: str) -> Clause:
    """Returns a range query for a number or date, which may follow `<`, `<=`, `>` or `>=`.

    A date matches its whole year, month or day.
    """
    value = text.lstrip("<>=")
    bounds = _BOUNDS.get(text.removesuffix(value), ())
    if bounds and kind == "date" and _is_period(value):
        limits = dict.fromkeys(bounds, f"{value}||/{_ROUNDING[len(value)]}")
        return {"range": {field: limits | {"format": "yyyy-MM-dd||yyyy-MM||yyyy"}}}
    if bounds and value.isascii() and value.isdigit() and len(value) <= _DIGITS.get(kind, 0):
        return {"range": {field: dict.fromkeys(bounds, value)}}
    return {"match_none": {}}


def _is_period(text: str) -> bool:
    try:
        return len(text) in _ROUNDING and date.fromisoformat(f"{text}-01-01"[:10]).isoformat().startswith(
            text
        )
    except ValueError:
        return False


def _size(query: Query) -> int:
    if isinstance(query, Term):
        return 1
    return _size(query.part) if isinstance(query, Not) else sum(map(_size, query.parts))


def _field_types(properties: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, mapping in properties.items():
        if mapping.get("type", "object") != "object" and mapping.get("index", True):
            yield prefix + name, mapping["type"]
        yield from _field_types(mapping.get("properties", {}) | mapping.get("fields", {}), f"{prefix}{name}.")

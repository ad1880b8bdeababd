"""Translates a parsed query to Elasticsearch's query DSL, for whatever fields an index has."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import date
from itertools import takewhile
from typing import Any

from docbarge.errors import UsageError
from docbarge.fields import FIELDS
from docbarge.search.spellings import spellings
from docbarge.search.syntax import Either, Every, Not, Query, Term, parse, terms_of
from docbarge.sections import MAX_PHRASE
from docbarge.text import UNSPACED

MAX_TERMS = 64
_SUBFIELDS = ("words", "parts")
# A field is weighted under its subfields' names too, because another program's index may map it as text where
# docbarge's has the text in a subfield.
_WEIGHTS = {
    name: field.weight
    for field in FIELDS
    if field.weight
    for name in (field.name, *(f"{field.name}.{sub}" for sub in _SUBFIELDS))
}
_NAMING = [
    name for name in _WEIGHTS if name.partition(".")[0] in {f.name for f in FIELDS if f.names_document}
]
# This is more than BM25 gives for a word in the body, however rare the word is and however often it occurs.
_NAMING_BONUS = 100
_ROUNDING = {len("2019"): "y", len("2019-03"): "M", len("2019-03-01"): "d"}
_BOUNDS = {"": ("gte", "lte"), "<": ("lt",), "<=": ("lte",), ">": ("gt",), ">=": ("gte",)}
_DIGITS = {"integer": 9, "long": 18}
_UNSPACED = re.compile(f"[{UNSPACED}]")

Clause = dict[str, Any]


class Translation:
    """A user's query, parsed and translated for an index with the given mapping properties."""

    def __init__(self, text: str, properties: dict[str, Any]) -> None:
        self._types = dict(_field_types(properties))
        # Custom fields can also be named without `fields.`, unless a built-in field has the same name.
        self._own = {name: f"fields.{name}" for name in properties.get("fields", {}).get("properties", {})}
        self._query = parse(text, {*self._types, *self._own})
        self._terms = terms_of(self._query, with_negated=False)
        self._all_terms = terms_of(self._query, with_negated=True)
        if len(self._all_terms) > MAX_TERMS:
            raise UsageError(
                f"a query takes at most {MAX_TERMS} words or phrases. Put long passages in quotes."
            )
        if any(len(term.text) > MAX_PHRASE for term in self._all_terms):
            raise UsageError(f"a phrase takes at most {MAX_PHRASE:,} characters.")

    def clause(self, found_elsewhere: Mapping[Term, list[Clause]] | None = None) -> Clause:
        """`found_elsewhere` gives further clauses for a term, any of which counts as a match of it."""
        if not self._query.parts:
            return {"match_none": {}}
        fields = self._weighted(*_WEIGHTS) + list(self._own.values())
        clause = self._clause(self._query, fields, found_elsewhere or {})
        if any(term.field is None for term in self._terms):
            named = self._clause(self._query, self._weighted(*_NAMING), {})
            bonus = {"constant_score": {"filter": named, "boost": _NAMING_BONUS * len(self._terms)}}
            return {"bool": {"must": clause, "should": bonus}}
        return clause

    def text_clauses(self) -> dict[Term, Clause]:
        """Returns the clause that finds each term in the body text, for all terms that apply to it."""
        return {term: self._words(term, ["text"]) for term in self._all_terms if term.field in (None, "text")}

    def highlight_clause(self) -> Clause | None:
        """Returns the query for highlighting the body text, or None if no term applies to it."""
        clauses = [clause for term, clause in self.text_clauses().items() if term in self._terms]
        return {"bool": {"should": clauses}} if clauses else None

    def _weighted(self, *names: str) -> list[str]:
        return [f"{name}^{_WEIGHTS[name]}" for name in names if self._types.get(name) == "text"] or ["text"]

    def _clause(self, query: Query, fields: list[str], elsewhere: Mapping[Term, list[Clause]]) -> Clause:
        match query:
            case Not(part):
                return {"bool": {"must_not": self._clause(part, fields, elsewhere)}}
            case Every(parts):
                return {"bool": {"must": [self._clause(part, fields, elsewhere) for part in parts]}}
            case Either(parts):
                return {"bool": {"should": [self._clause(part, fields, elsewhere) for part in parts]}}
            case _:
                own = self._in_field(query, query.field) if query.field else self._words(query, fields)
                return _best_of([own, *elsewhere.get(query, ())])

    def _in_field(self, term: Term, field: str) -> Clause:
        field = field if field in self._types else self._own.get(field, field)
        kind, text = self._types.get(field), term.text
        if field in ("created", "date") and (day := day_field(self._types)) != "date":
            return {"bool": {"must": _range(text, day, "date"), "filter": {"exists": {"field": field}}}}
        if kind in ("date", "long", "integer"):
            return _range(text, field, kind)
        if kind == "keyword" and field == "type" and text.isalnum():  # type:pdf
            return {"wildcard": {field: f"*{text.lower()}*"}}
        if kind == "keyword" and field in ("status", "folders", "root"):
            text = text.lower() if field == "status" else text.rstrip("/") or text
        subfields = [name for sub in _SUBFIELDS if (name := f"{field}.{sub}") in self._types]
        if kind == "text":
            return self._words(term, [field, *subfields])
        is_prefix = term.is_prefix and (kind == "keyword" or field.startswith("meta."))
        exact = {"prefix": {field: text}} if is_prefix else _phrase(text, [field])
        return _best_of([exact, self._words(term, subfields)]) if subfields else exact

    def _words(self, term: Term, fields: list[str]) -> Clause:
        """Returns the clause that finds a term, in any of its spellings, in fields of words."""
        if term.is_prefix and (last := _last_word(term.text)):
            return _prefix(term.text.removesuffix(last), last, fields)
        # A negated term has one spelling, since another may be another number, and must not hide a document.
        spelt = spellings(term.text) if term in self._terms else [term.text]
        clauses = [_phrase(text, fields) for text in spelt]
        # A path is indexed as it is, and macOS takes its kana and Hangul apart.
        paths = [field for field in fields if field.startswith("path.words")]
        if paths and _UNSPACED.search(term.text) and not unicodedata.is_normalized("NFD", term.text):
            clauses.append(_phrase(unicodedata.normalize("NFD", term.text), paths))
        return _best_of(clauses)


def day_field(fields: Mapping[str, Any]) -> str:
    """Returns the field that says on which day a document is found. Format version 1 knows only UTC."""
    return "local_date" if {"local_date", "fingerprint"} <= fields.keys() else "date"


def _best_of(clauses: list[Clause]) -> Clause:
    return {"dis_max": {"queries": clauses}} if len(clauses) > 1 else clauses[0]


def _phrase(text: str, fields: list[str]) -> Clause:
    """Returns a phrase query.

    It is also used for one word, since `e-mail`, `a/b` or a Chinese word is several adjacent tokens.
    """
    match = {"query": text, "fields": fields, "type": "phrase", "tie_breaker": 0.3, "lenient": True}
    return {"multi_match": match}


def _last_word(text: str) -> str:
    """Returns the digits or the letters that end a text, if an indexed word could go on after them."""

    def is_letter(character: str) -> bool:
        return unicodedata.category(character)[0] in "LM" and not _UNSPACED.match(character)

    return "".join(takewhile(str.isdecimal if text[-1].isdecimal() else is_letter, reversed(text)))[::-1]


def _prefix(before: str, start: str, fields: list[str]) -> Clause:
    """Returns a query for a word that begins with `start`, straight after the words in `before`.

    `match_phrase_prefix` is not used, because it drops matches in silence when many words begin alike.
    """
    if not any(map(str.isalnum, before)):
        return {"simple_query_string": {"query": f"{start}*", "fields": fields, "flags": "PREFIX"}}
    in_order = {"ordered": True, "max_gaps": 0}
    parts = [{"match": {"query": before, **in_order}}, {"prefix": {"prefix": start}}]
    rule = {"all_of": {"intervals": parts, **in_order}}
    return _best_of([{"intervals": {field.partition("^")[0]: rule}} for field in fields])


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


def _field_types(properties: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, mapping in properties.items():
        if mapping.get("type", "object") != "object" and mapping.get("index", True):
            yield prefix + name, mapping["type"]
        yield from _field_types(mapping.get("properties", {}) | mapping.get("fields", {}), f"{prefix}{name}.")

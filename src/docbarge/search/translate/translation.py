"""Translates a parsed query to Elasticsearch's query DSL, for whatever fields an index has."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from docbarge.elastic.dialect import has_key
from docbarge.errors import UsageError
from docbarge.formats.registry import FILE_TYPES, label_of
from docbarge.model.documents import PEOPLE, addresses_in
from docbarge.model.fields import FIELDS
from docbarge.model.records import MAIL_TYPES
from docbarge.query.ranges import DATE_FORMAT
from docbarge.query.tree import (
    PATH_FIELDS,
    Either,
    Every,
    Has,
    InLanguage,
    Near,
    Not,
    Query,
    Range,
    Term,
    Words,
    terms_of,
    words_in,
)
from docbarge.search.scope import day_field, mapped_types, own_fields
from docbarge.search.translate.word_clauses import NOTHING, Clause, WordClauses, best_of, phrase

_SUBFIELDS = (".words", "_parts", ".parts")  # the last is that of format version 2
_WEIGHTS = {field.name: field.weight for field in FIELDS if field.weight}
_NAMING = [field.name for field in FIELDS if field.names_document]
# This is more than BM25 gives for a word in the body, however rare the word is and however often it occurs.
_NAMING_BONUS = 100
# The MIME types of xlsx and pptx do not contain the program's name.
_PROGRAMS = {"excel": "excel|spreadsheet", "powerpoint": "powerpoint|presentation"}


class Translation:
    """A parsed query, translated for an index with the given mapping properties.

    `looked_up` gives the clause of each term that took a search of its own. See `lookups.py`.
    """

    def __init__(
        self,
        query: Every,
        properties: dict[str, Any],
        clauses: WordClauses,
        looked_up: Mapping[Words, Clause],
    ) -> None:
        self._query, self.clauses, self._looked_up = query, clauses, looked_up
        self._types = dict(mapped_types(properties))
        self._own = {name: f"fields.{name}" for name in own_fields(properties)}
        self._wanted = words_in(query, with_negated=False)

    def clause(self, found_elsewhere: Mapping[Words, list[Clause]] | None = None) -> Clause:
        """`found_elsewhere` gives further clauses for a term, any of which counts as a match of it."""
        if not self._query.parts:
            return NOTHING
        clause = self._clause(self._query, found_elsewhere or {}, by_name=False)
        if any(words.field is None for words in self._wanted):
            named = self._clause(self._query, {}, by_name=True)
            bonus = {"constant_score": {"filter": named, "boost": _NAMING_BONUS * len(self._wanted)}}
            return {"bool": {"must": clause, "should": bonus}}
        return clause

    def text_clauses(self) -> dict[Words, Clause]:
        """Returns the clause that finds each term in the body text, for all terms that apply to it."""
        in_text = (words for words in words_in(self._query) if words.field in (None, "text"))
        return {words: self.in_fields(words, ["text"]) for words in in_text}

    def envelope_clauses(self) -> dict[Words, Clause]:
        """Returns the clause of each term that names a mail's people or its subject."""
        return {
            words: self._words(words)
            for words in words_in(self._query)
            if words.field in (*PEOPLE, "subject")
        }

    def in_fields(self, words: Words, fields: list[str]) -> Clause:
        if words in self._looked_up:
            return self._looked_up[words]
        # A server limits a query's clauses, and a number has several spellings but no change of case.
        if not any(term.pattern or re.search(r"[^\W\d]", term.text) for term in terms_of(words)):
            fields = [field for field in fields if not re.match(r"(name|relative_path)[._]parts", field)]
        return self.clauses.clause(words, fields) if fields else NOTHING

    def fields_of(self, words: Words) -> list[str]:
        """Returns the fields of words in which a term is looked for, with their weights."""
        if words.field:
            field = self._mapped(words.field)
            return self._with_subfields(field) + (
                self._with_subfields("relative_path") if field == "path" else []
            )
        # The archive's own folder is in every path, so it is searched only for what looks like a path.
        is_path = isinstance(words, Term) and "/" in words.text and not words.pattern
        paths = {"path": _WEIGHTS["relative_path"]} if is_path or "relative_path" not in self._types else {}
        # An own field may have been mapped by hand as a number, in which a server cannot match a pattern.
        is_exact = all(not (term.is_prefix or term.pattern or term.edits) for term in terms_of(words))
        own = [
            name for name in self._own.values() if is_exact or self._types.get(name) in ("text", "keyword")
        ]
        return self._weighted(_WEIGHTS | paths) + own

    def _mapped(self, field: str) -> str:
        return field if field in self._types else self._own.get(field, field)

    def _with_subfields(self, field: str) -> list[str]:
        names = (field, *(field + sub for sub in _SUBFIELDS if "." not in field or "." in sub))
        return [name for name in names if self._types.get(name) == "text"]

    def _weighted(self, weights: Mapping[str, float]) -> list[str]:
        found = [
            f"{name}^{weight}" for field, weight in weights.items() for name in self._with_subfields(field)
        ]
        return found or ["text"]

    def _clause(self, query: Query, elsewhere: Mapping[Words, list[Clause]], *, by_name: bool) -> Clause:
        match query:
            case Not(part):
                return {"bool": {"must_not": self._clause(part, elsewhere, by_name=by_name)}}
            case Every(parts) | Either(parts):
                clauses = [self._clause(part, elsewhere, by_name=by_name) for part in parts]
                return {"bool": {"must" if isinstance(query, Every) else "should": clauses}}
            case Has(field) if field and field.startswith("meta."):
                return has_key(field, self._types.get("meta", ""))
            case Has(field):
                return {"exists": {"field": self._mapped(field)}} if field else {"match_all": {}}
            case InLanguage(code=None):
                return {"exists": {"field": "language"}}
            case InLanguage(code=code):
                return {"term": {"language": code}}
            case Range():
                return self._range(query)
            case _ if by_name and not query.field:
                naming = self._weighted({name: _WEIGHTS[name] for name in _NAMING})
                return NOTHING if query in self._looked_up else self.in_fields(query, naming)
            case _:
                return best_of([self._words(query), *elsewhere.get(query, ())])

    def _range(self, wanted: Range) -> Clause:
        if self._types.get(wanted.field) != "date":
            return {"range": {wanted.field: dict(wanted.ends)}}
        days = {"range": {day_field(self._types, wanted.field): dict(wanted.ends, format=DATE_FORMAT)}}
        return {"bool": {"must": days, "filter": {"exists": {"field": wanted.field}}}}

    def _words(self, words: Words) -> Clause:
        fields, field = self.fields_of(words), self._mapped(words.field or "")
        if isinstance(words, Near) and not fields and field in self._types:
            raise UsageError(f"the field {field} holds exact values, so w/ does not apply to it.")
        if isinstance(words, Near) or words in self._looked_up or not field or words.pattern or words.edits:
            return self.in_fields(words, fields)
        if field in PEOPLE and "addresses" in self._types and not (words.slop or words.is_prefix):
            return _person_clause(words, field, self.clauses)
        if self._types.get(field) == "text":
            return self.in_fields(words, fields)
        if field == "type" and self._types.get(field) == "keyword":
            return _type_clause(words)
        if fields:  # a path, as words or as a whole
            whole = {"prefix": {field: words.text}} if words.is_prefix else phrase(words.text, [field])
            return best_of([whole, self.in_fields(words, fields)])
        text = words.text.lower() if field == "status" else words.text
        if self._types.get(field) != "keyword":
            return phrase(text, [field])
        if field in PATH_FIELDS and not re.match(r"/|\w+://", text := text.rstrip("/") or text):
            return _wildcard(field, f"*/{text.removeprefix('./').removeprefix('~/')}")
        return _wildcard(field, text) if words.is_prefix else phrase(text, [field])


def _person_clause(term: Term, field: str, clauses: WordClauses) -> Clause:
    """Finds a whole address exactly, and a name also with a middle name or as `Berg, Ida`."""
    if addresses := addresses_in(field, term.text):
        return {"terms": {"addresses": addresses}}
    if len(names := term.text.split()) not in (2, 3):
        return clauses.clause(term, [field])
    orders = [names[cut:] + names[:cut] for cut in range(1, len(names))]
    return best_of(
        [
            clauses.clause(replace(term, slop=1), [field]),
            *(phrase(" ".join(one), [field]) for one in orders),
        ]
    )


def _type_clause(term: Term) -> Clause:
    """Finds files by MIME type, by its usual suffix, by their own suffix, or by a word such as image."""
    name = term.text.lower()
    if "/" in name:
        return _wildcard("type", name) if term.is_prefix else {"term": {"type": name}}
    name = name.removeprefix("*.").removeprefix(".")
    clauses = [_wildcard("name.keyword", f"*.{name}")]
    if (
        types := MAIL_TYPES
        if name in ("mail", "email")
        else [one for one in FILE_TYPES if label_of(one).lower() == name]
    ):
        clauses.append({"terms": {"type": types}})
    elif name.isascii() and name.isalnum() and len(name) < 100:
        kinds = _PROGRAMS.get(name, name)
        clauses.append({"regexp": {"type": f"(.*[^a-z])?(ms)?({kinds})((processing)?ml)?([^a-z0-9].*)?"}})
    return {"constant_score": {"filter": {"bool": {"should": clauses}}}}


def _wildcard(field: str, text: str) -> Clause:
    return {"wildcard": {field: {"value": text.replace("\\", "\\\\"), "case_insensitive": True}}}

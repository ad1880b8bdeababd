"""Makes a user's query ready to send: its clause, what to mark in the hits, and what to tell the user."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from docbarge.elastic.dialect import has_key
from docbarge.model.documents import PEOPLE
from docbarge.model.records import display_path
from docbarge.query.patterns import Pattern
from docbarge.query.tree import Every, Has, Term, Words, leaves_of, terms_of, words_in
from docbarge.query.words import Span
from docbarge.search.scope import Scope, own_fields
from docbarge.search.translate.long_texts import found_further_on
from docbarge.search.translate.lookups import meta_values, scan_for, source_field
from docbarge.search.translate.translation import Translation
from docbarge.search.translate.word_clauses import EVERYTHING, NOTHING, Clause, unweighted

_ALWAYS_MARKED = ("title", "relative_path", "path", "author")
_NO_SPACE = r"\S"
_SINCE_VERSION_2 = (
    *PEOPLE,
    *"subject sent sender addresses attachments file_owner file_group restricted".split(),
)


@dataclass(frozen=True)
class Marking:
    """What a query wants marked. A clause is None if no term applies."""

    sections: Clause | None  # finds the sections whose text may have a match
    in_text: Clause | None
    in_fields: Clause | None
    fields: Sequence[str]  # those of `in_fields` and `patterns`, other than the text
    named: Collection[str]  # those that the query names
    patterns: Sequence[tuple[Pattern, Collection[str]]]  # the server cannot mark these; each with its fields
    is_slow: bool  # the server must split each text into words again, as for a wildcard
    words: Sequence[Words] = ()  # those of `in_text`

    @property
    def first_fields(self) -> list[str]:
        return [name for name in self.fields if name in self.named or source_field(name) in _ALWAYS_MARKED]

    def spans(self, field: str, value: str) -> list[Span]:
        return [span for pattern, fields in self.patterns if field in fields for span in pattern.spans(value)]


@dataclass(frozen=True)
class Search:
    scope: Scope
    text: str
    query: Every
    clause: Clause  # finds the matching files
    marking: Marking
    notices: list[str]

    def notices_for(self, hits: int) -> list[str]:
        """Returns the notices. If nothing was found, they also name the wildcards that may be too narrow."""
        terms = (term for words in words_in(self.query, with_negated=False) for term in terms_of(words))
        narrow = (
            term.text
            for term in terms
            if term.pattern and term.pattern.word and re.fullmatch(r"[\w*?]*\w[*?]+\w[\w*?]*", term.text)
        )
        return self.notices + [
            f"`{text}` stays inside one word. To cross digits or punctuation, write "
            f"/{text.replace('*', _NO_SPACE + '*').replace('?', _NO_SPACE)}/."
            for text in ([] if hits else narrow)
        ]


def prepare(scope: Scope, text: str, within: Clause = EVERYTHING, narrowed_by: str = "") -> Search:
    """An empty query matches every file. The result is valid only for the documents that match `within`.

    `narrowed_by` is a further query that hits must match. The two are parsed apart, so that an operator or an
    open bracket in one cannot reach into the other.
    """
    both = [scope.parse(one) for one in (narrowed_by, text) if one.strip()]
    parts = [one.query.parts for one in both]
    query = Every(sum(parts, ()) if all(parts) else ())
    notices = [*(notice for one in both for notice in one.notices), *_field_notices(scope, query)]
    clause, marking = _translate(scope, query, within, notices)
    return Search(scope, text, query, clause if both else EVERYTHING, marking, list(dict.fromkeys(notices)))


def clause_for(scope: Scope, query: Every, within: Clause) -> Clause:
    return _translate(scope, query, within, [])[0]


def _translate(scope: Scope, query: Every, within: Clause, notices: list[str]) -> tuple[Clause, Marking]:
    looked_up = _look_up(scope, query, within, notices)
    translation = Translation(query, scope.properties, scope.dialect, looked_up)
    in_text = translation.text_clauses()
    has_sections = scope.may_have_sections and "section_of" in scope.properties
    elsewhere = found_further_on(scope.index_reader, in_text) if in_text and has_sections else {}
    return _for_each_mapping(scope, query, looked_up, elsewhere), _marking(query, translation, looked_up)


def marking_for(scope: Scope, query: Every) -> Marking:
    """Returns what to mark in a document that is already chosen. This makes no request."""
    # A pattern is tried on every section.
    looked_up = {words: EVERYTHING for words in words_in(query) if _needs_lookup(words)}
    return _marking(query, Translation(query, scope.properties, scope.dialect, looked_up), looked_up)


def _needs_lookup(words: Words) -> bool:
    return isinstance(words, Term) and (words.needs_scan or (words.field or "").startswith("meta."))


def _look_up(scope: Scope, query: Every, within: Clause, notices: list[str]) -> dict[Words, Clause]:
    found: dict[Words, Clause] = {}
    terms = [
        words for words in dict.fromkeys(words_in(query)) if isinstance(words, Term) and _needs_lookup(words)
    ]
    for term in terms:
        if not term.needs_scan:
            if not (values := meta_values(scope.index_reader, term)):
                notices.append(_no_such_key(term.field))
            found[term] = values or NOTHING
    for term in terms:
        if term.needs_scan:
            rest = Every(
                tuple(part for part in query.parts if not set(words_in(part)) & (set(terms) - set(found)))
            )
            narrowed = [within, *([_for_each_mapping(scope, rest, found, {})] if rest.parts else [])]
            each = (
                Translation(query, index.properties, scope.dialect, {}).fields_of(term)
                for index in scope.indices
            )
            fields = sorted({field for some in each for field in some})
            found[term] = scan_for(scope.index_reader, term, fields, {"bool": {"filter": narrowed}})
    return found


def _for_each_mapping(
    scope: Scope, query: Every, looked_up: Mapping[Words, Clause], elsewhere: Mapping[Words, list[Clause]]
) -> Clause:
    """Translates the query for each index, since their fields may differ."""
    clauses: dict[str, tuple[Clause, list[str]]] = {}
    for index in scope.indices:
        clause = Translation(query, index.properties, scope.dialect, looked_up).clause(elsewhere)
        clauses.setdefault(json.dumps(clause), (clause, []))[1].append(index.name)
    if len(clauses) == 1:
        return clause
    each = [
        {"bool": {"must": clause, "filter": {"terms": {"_index": names}}}}
        for clause, names in clauses.values()
    ]
    return {"bool": {"should": each}}


def _marking(query: Every, translation: Translation, looked_up: Mapping[Words, Clause]) -> Marking:
    wanted = list(dict.fromkeys(words_in(query, with_negated=False)))
    in_text = {words: clause for words, clause in translation.text_clauses().items() if words in wanted}
    fields = {words: [unweighted(name) for name in translation.fields_of(words)] for words in wanted}
    short = {words: [name for name in names if name != "text"] for words, names in fields.items()}
    on_server = {words: clause for words, clause in in_text.items() if words not in looked_up}
    return Marking(
        sections=_any(list(in_text.values())),
        in_text=_any(list(on_server.values())),
        in_fields=_any([translation.in_fields(one, short[one]) for one in wanted if one not in looked_up]),
        fields=list(dict.fromkeys(name for names in short.values() for name in names)),
        named={name for words, names in short.items() if words.field for name in names},
        is_slow=any(
            term.is_prefix or term.edits or term.pattern for one in in_text for term in terms_of(one)
        ),
        patterns=[
            (words.pattern, set(map(source_field, fields[words])))
            for words in wanted
            if isinstance(words, Term) and words.pattern and words.needs_scan
        ],
        words=list(on_server),
    )


def _any(clauses: list[Clause]) -> Clause | None:
    return {"bool": {"should": clauses}} if clauses else None


def _no_such_key(field: str | None) -> str:
    return f"No document has `{field}`. `docbarge inspect` shows a file's keys."


def _old_archive_notices(scope: Scope, fields: set[str | None]) -> Iterator[str]:
    """An index can be upgraded while some of its archives still have the records of an earlier version."""
    lacking = [f"`{name}:`" for name in _SINCE_VERSION_2 if name in fields] + ["--as"] * bool(scope.user)
    for index in scope.indices if lacking else ():
        old = [one.root for one in index.archives if one.format < 3]
        if old and "access_terms" in index.properties:
            # A user's filter hides these documents, and the user must not learn the archives' names either.
            index_reader = replace(scope.index_reader, name=index.name, visible=None)
            if oldest := index_reader.roots_without_permissions(old):
                named = "an archive" if scope.user else " and ".join(map(display_path, oldest))
                yield f"{' and '.join(lacking)} can find nothing of {named}, until it is ingested again."
            if scope.user and oldest != sorted(old):
                yield "The permissions of the folders above an archive count only once it is ingested again."


def _field_notices(scope: Scope, query: Every) -> Iterator[str]:
    own = own_fields(scope.properties)
    for index in scope.indices if scope.user else ():
        if "access_terms" not in index.properties:
            yield f"The index {scope.name_of(index.name)} has no permissions, so it shows a user nothing."
    yield from _old_archive_notices(scope, {leaf.field for leaf in leaves_of(query)})
    for leaf in leaves_of(query):
        is_key = isinstance(leaf, Has) and (leaf.field or "").startswith("meta.")
        if is_key and not scope.index_reader.count(
            has_key(str(leaf.field), scope.properties["meta"].get("type"))
        ):
            yield _no_such_key(leaf.field)
    for field in dict.fromkeys(leaf.field for leaf in leaves_of(query) if leaf.field in scope.properties):
        if field in own:
            yield f"`{field}:` is docbarge's field. Your own is `fields.{field}:`."
        for index in scope.indices:
            if field not in index.properties:
                yield f"The index {scope.name_of(index.name)} has no field `{field}`."

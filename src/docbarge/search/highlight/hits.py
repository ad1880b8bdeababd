"""`search`: hits, each with a snippet and its page."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.reader import RawHit
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.query.words import Span
from docbarge.search.highlight.fetch import START, Marked, highlighted
from docbarge.search.highlight.passages import best_passage
from docbarge.search.request import SortOrder, sort_of
from docbarge.search.scope import PREFERENCE, IndexNames, Scope, open_scope
from docbarge.search.suggestions import suggest
from docbarge.search.translate.long_texts import (
    best_sections,
    first_sections,
    hit_options,
    section_number,
    value_of,
)
from docbarge.search.translate.prepared import Search, prepare

PAGE_FIELDS = ["page_starts", "pages_end", "page_names", "section_starts"]
_FIELDS = ["path", "title", "status", "type", "date", *PAGE_FIELDS]
_CONTENT = "content_id"


@dataclass(frozen=True)
class FieldMatch:
    """A match outside the text, such as in the title, the path or the author."""

    text: str  # the field's value, or a passage of a long one
    highlights: list[Span]


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    path: str
    title: str
    status: str | None
    type: str | None
    date: str | None
    page: int | None  # the page of the snippet's first match
    match: int | None  # that match's number, from 1, in the document or in its section
    snippet: str
    highlights: list[Span]  # start and end in the snippet
    page_name: str | None = None  # if the page is a sheet
    section: int | None = None  # the snippet's section, if the text is long enough to have several
    index: str = ""
    matched: dict[str, FieldMatch] = field(default_factory=dict)  # by the name of the field
    copies: int = 0  # if identical files are shown once: how many others the indices hold
    content_id: str | None = None  # then also what those files share


@dataclass(frozen=True)
class Results:
    query: str
    index: str
    total: int  # identical files all count
    hits: list[Hit]
    notices: list[str] = field(default_factory=list)  # about parts of the query that were not understood
    suggestion: str | None = None  # if nothing was found: another spelling that has hits


def search(
    server: Server,
    query: str,
    *,
    index: IndexNames = DEFAULT_INDEX,
    size: int = 10,
    sort: str = SortOrder.RELEVANCE,
    unique: bool = False,
    as_user: str | None = None,
) -> Results:
    """The first `size` hits in any indices that have `path`, `title` and `text`.

    With `unique`, identical files are one hit. With `as_user`, only files that the user could open count.
    """
    scope = open_scope(server, index, as_user)
    if unique and not can_fold_copies(scope):
        raise UsageError("--unique needs an index that this version of docbarge has loaded.")
    prepared = prepare(scope, query)
    body = request_for(prepared, sort, unique=unique) | {"size": size}
    reply = scope.index_reader.search(body, preference=PREFERENCE)["hits"]
    total, hits = reply["total"]["value"], to_hits(prepared, reply["hits"])
    return Results(
        query,
        scope.index_reader.name,
        total,
        hits,
        prepared.notices_for(total),
        None if total else suggest(prepared),
    )


def can_fold_copies(scope: Scope) -> bool:
    return scope.is_docbarges and _CONTENT in scope.shared_fields


def request_for(search: Search, sort: str = SortOrder.RELEVANCE, *, unique: bool = False) -> dict[str, Any]:
    body = {
        "query": search.clause,
        "track_total_hits": True,
        **hit_options(search.scope),
        **sort_of(search.scope, sort),
    }
    return body | {"collapse": {"field": _CONTENT}} if unique else body


def to_hits(search: Search, hits: list[RawHit]) -> list[Hit]:
    """Adds snippets and page numbers to the raw hits of a search that `request_for` built."""
    scope, marking = search.scope, search.marking
    with ThreadPoolExecutor(1) as thread:
        counting = thread.submit(_count_copies, scope, hits)
        sections = best_sections(scope.index_reader, hits, marking.sections)
        marks = _marks(search, sections)
        # Only a text's first section says where its pages start.
        later = [hit for hit, section in zip(hits, sections, strict=True) if section_number(section) > 1]
        firsts, copies = first_sections(scope.index_reader, later, _FIELDS), counting.result()
    return [
        replace(
            _hit(hit, section_number(section), marked._replace(source=firsts.get(hit["_id"], marked.source))),
            index=scope.name_of(hit["_index"]),
            copies=copies.get(value_of(hit, _CONTENT), 1) - 1,
            content_id=value_of(hit, _CONTENT),
        )
        for hit, section, marked in zip(hits, sections, marks, strict=True)
        if marked
    ]


def page_at(fields: Mapping[str, Any], position: int) -> tuple[int | None, str | None]:
    """Returns the number and the name of the page on which a position in the text lies, if it has them."""
    number = bisect_right(fields.get("page_starts") or [], position)
    if not number or position >= fields.get("pages_end", position + 1):
        return None, None
    return number, next(iter(fields.get("page_names", [])[number - 1 :]), None)


def passage(text: str, matches: Sequence[Span]) -> tuple[FieldMatch, int]:
    """Returns the best passage with its matches, and the number of matches before it."""
    start, end = best_passage(text, matches)
    before = bisect_left(matches, (start, 0))
    inside = matches[before : bisect_left(matches, (end, 0))]
    return FieldMatch(
        text[start:end], [(first - start, min(last, end) - start) for first, last in inside]
    ), before


def _marks(search: Search, sections: list[RawHit]) -> list[Marked | None]:
    """Marks what is quick to mark, and the rest only in hits that would show too little."""
    scope, marking = search.scope, search.marking
    marks = list(
        highlighted(scope, marking, sections, _FIELDS, marking.first_fields, only_start=marking.is_slow)
    )
    again = [
        rank
        for rank, (one, section) in enumerate(zip(marks, sections, strict=True))
        if one and not one.matches
        if (marking.fields and not one.in_fields)
        or (marking.is_slow and (value_of(section, "characters") or math.inf) > START)
    ]
    whole = highlighted(scope, marking, [sections[rank] for rank in again], _FIELDS, marking.fields)
    for rank, marked in zip(again, whole, strict=True):
        marks[rank] = marked
    return marks


def _count_copies(scope: Scope, hits: list[RawHit]) -> dict[str, int]:
    if not (contents := list(filter(None, (value_of(hit, _CONTENT) for hit in hits)))):
        return {}
    tally = {"terms": {"field": _CONTENT, "size": len(contents), "execution_hint": "map"}}
    reply = scope.index_reader.search(
        {"query": {"terms": {_CONTENT: contents}}, "size": 0, "aggs": {"by": tally}}
    )
    return {bucket["key"]: bucket["doc_count"] for bucket in reply["aggregations"]["by"]["buckets"]}


def _hit(hit: RawHit, section: int, marked: Marked) -> Hit:
    source, (snippet, before) = marked.source, passage(marked.text, marked.matches)
    sections = source.get("section_starts", [])
    start = sum(sections[section - 1 : section]) + marked.matches[before][0] if snippet.highlights else None
    page, page_name = (None, None) if start is None else page_at(source, start)
    return Hit(
        id=hit["_id"],
        score=hit["_score"] or 0,
        path=str(source.get("path", "")),
        title=str(source.get("title", "")),
        status=source.get("status"),
        type=source.get("type"),
        date=source.get("date"),
        page=page,
        page_name=page_name,
        match=None if start is None else before + 1,
        snippet=snippet.text,
        highlights=snippet.highlights,
        section=section if sections else None,
        matched={
            name: FieldMatch(text, spans) if name == "path" or len(text) <= 200 else passage(text, spans)[0]
            for name, (text, spans) in marked.in_fields.items()
        },
    )

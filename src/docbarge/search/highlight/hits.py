"""Makes hits of the server's reply, each with a snippet and its page."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

from docbarge.elastic.reader import RawHit
from docbarge.model.documents import PEOPLE
from docbarge.query.words import Span
from docbarge.search.highlight.fetch import START, Marked, highlighted
from docbarge.search.highlight.passages import best_passage
from docbarge.search.results import FieldMatch, Hit
from docbarge.search.scope import CONTENT_ID, Scope
from docbarge.search.translate.long_texts import (
    best_sections,
    first_sections,
    section_number,
    value_of,
)
from docbarge.search.translate.lookups import values_in
from docbarge.search.translate.prepared import Search

PAGE_FIELDS = ["page_starts", "pages_end", "page_names", "section_starts"]
_FIELDS = ["path", "title", "status", "type", "date", "language", "fields", *PEOPLE, *PAGE_FIELDS]


def to_hits(search: Search, hits: list[RawHit]) -> list[Hit]:
    """Adds snippets and page numbers to the raw hits of a search that has `hit_options`."""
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
            copies=copies.get(value_of(hit, CONTENT_ID), 1) - 1,
            content_id=value_of(hit, CONTENT_ID),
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
    """Highlights in a quick pass first, and then fully where that pass found nothing."""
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
    if not (contents := list(filter(None, (value_of(hit, CONTENT_ID) for hit in hits)))):
        return {}
    tally = {"terms": {"field": CONTENT_ID, "size": len(contents), "execution_hint": "map"}}
    reply = scope.index_reader.search(
        {"query": {"terms": {CONTENT_ID: contents}}, "size": 0, "aggs": {"by": tally}}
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
        sender=next(iter(values_in(source, "from")), None),
        recipients=[person for name in ("to", "cc", "bcc") for person in values_in(source, name)],
        language=next(iter(values_in(source, "language")), None),
        fields=own if isinstance(own := source.get("fields"), dict) else {},
        matched={
            name: FieldMatch(text, spans) if name == "path" or len(text) <= 200 else passage(text, spans)[0]
            for name, (text, spans) in marked.in_fields.items()
        },
    )

"""`search`: hits, each with a snippet and its page."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.indices import Index, require_index
from docbarge.elastic.reader import IndexReader, RawHit
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.highlight import Marked, best_passage, highlighted
from docbarge.search.long_texts import best_sections, hit_options, query_for, section_number
from docbarge.search.query import Translation

# A fixed search `preference`, so that every page is read from the same shard copies. Replicas may order equal
# scores differently.
PREFERENCE = "docbarge"
PAGE_FIELDS = ["page_starts", "pages_end", "page_names"]
_FIELDS = ["path", "title", "status", "type", "date", *PAGE_FIELDS, "section_starts"]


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
    highlights: list[tuple[int, int]]  # start and end in the snippet
    page_name: str | None = None  # if the page is a sheet
    section: int | None = None  # the snippet's section, if the text is long enough to have several


@dataclass(frozen=True)
class Results:
    query: str
    index: str
    total: int
    hits: list[Hit]


def search(server: Server, query: str, *, index: str = DEFAULT_INDEX, size: int = 10) -> Results:
    """The best `size` hits in any index that has `path`, `title` and `text`."""
    reader = IndexReader(server, index)
    found = searchable_index(reader)
    reply = reader.search(request_for(reader, query, found) | {"size": size}, preference=PREFERENCE)["hits"]
    return Results(query, index, reply["total"]["value"], to_hits(reader, found, query, reply["hits"]))


def searchable_index(reader: IndexReader) -> Index:
    index = require_index(reader.server, name := reader.name)
    if lacking := [field for field in ("path", "title", "text") if field not in index.properties]:
        raise UsageError(f"the index {name} has no field {' or '.join(lacking)}, so docbarge cannot read it.")
    return index


def request_for(reader: IndexReader, query: str, index: Index) -> dict[str, Any]:
    return {
        "query": query_for(reader, query, index.properties),
        "track_total_hits": True,
        **hit_options(index),
    }


def to_hits(reader: IndexReader, index: Index, query: str, hits: list[RawHit]) -> list[Hit]:
    """Adds snippets and page numbers to the raw hits of a search that `request_for` built."""
    wanted = Translation(query, index.properties).highlight_clause()
    sections = best_sections(reader, hits, wanted)
    # Only a text's first section says where its pages start.
    elsewhere = (
        hit["_id"] for hit, section in zip(hits, sections, strict=True) if section_number(section) > 1
    )
    firsts = dict(reader.fetch(elsewhere, _FIELDS))
    return [
        _hit(hit, section_number(section), marked._replace(source=firsts.get(hit["_id"], marked.source)))
        for hit, section, marked in zip(
            hits, sections, highlighted(reader, index, wanted, sections, _FIELDS), strict=True
        )
        if marked
    ]


def page_at(fields: Mapping[str, Any], position: int) -> tuple[int | None, str | None]:
    """Returns the number and the name of the page on which a position in the text lies, if it has them."""
    number = bisect_right(fields.get("page_starts") or [], position)
    if not number or position >= fields.get("pages_end", position + 1):
        return None, None
    return number, next(iter(fields.get("page_names", [])[number - 1 :]), None)


def _hit(hit: RawHit, section: int, marked: Marked) -> Hit:
    source, text, matches = marked
    start, end = best_passage(text, matches)
    before = bisect_left(matches, (start, 0))
    inside = matches[before : bisect_left(matches, (end, 0))]
    sections = source.get("section_starts", [])
    page, page_name = (
        page_at(source, sum(sections[section - 1 : section]) + inside[0][0]) if inside else (None, None)
    )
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
        match=before + 1 if inside else None,
        snippet=text[start:end],
        highlights=[(first - start, min(last, end) - start) for first, last in inside],
        section=section if sections else None,
    )

"""Loads one document for viewing page by page, with the positions of a query's matches."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from docbarge.elastic.reader import IndexReader
from docbarge.search.highlight import highlighted, hit_options
from docbarge.search.hits import searchable_index

_PART = 20_000  # characters shown at a time, for a text that has no pages


@dataclass(frozen=True)
class DocumentView:
    """A document's fields and text, with its page boundaries and the matches of a query."""

    id: str
    fields: dict[str, Any]  # all but the text
    text: str
    starts: list[int]  # the offset of each page or, if it has no pages, of each chunk shown as one
    has_pages: bool
    matches: list[tuple[int, int]]  # start and end

    def page_of(self, match: int) -> int:
        """Returns the page on which a match starts. Pages and matches are numbered from 1."""
        return max(1, bisect_right(self.starts, self.matches[match - 1][0]))

    def matches_before(self, page: int) -> int:
        return bisect_left(self.matches, (self._bounds(page)[0], 0))

    def pieces(self, page: int) -> Iterator[tuple[str, int]]:
        """Yields the page's text as (piece, match number) pairs. The number is 0 between matches."""
        start, end = self._bounds(page)
        for place in range(max(0, self.matches_before(page) - 1), len(self.matches)):
            first, last = max(start, self.matches[place][0]), min(end, self.matches[place][1])
            if first >= end:
                break
            if first < last:  # a phrase may run over from the page before
                yield from ((self.text[start:first], 0), (self.text[first:last], place + 1))
                start = last
        yield self.text[start:end], 0

    def _bounds(self, page: int) -> tuple[int, int]:
        return self.starts[page - 1], self.starts[page] if page < len(self.starts) else len(self.text)


def find_fields(reader: IndexReader, document_id: str) -> dict[str, Any] | None:
    """Returns all of a document's fields except the text, or None if there is no such document."""
    found = _find(reader, document_id, {"_source": {"excludes": ["text"]}})
    return None if found is None else dict(found.get("_source", {}))


def open_document(reader: IndexReader, document_id: str, query: str = "") -> DocumentView | None:
    found = _find(reader, document_id, {"_source": {"excludes": ["text"]}, "seq_no_primary_term": True})
    if found is None:
        return None
    fields = dict(found.get("_source", {}))
    text, matches = _text_and_matches(reader, document_id, query, (found["_index"], found["_seq_no"]))
    starts = fields.pop("page_starts", None)
    return DocumentView(document_id, fields, text, starts or _parts(text), bool(starts), matches)


@lru_cache(4)  # stepping through a long document should not fetch it for each page
def _text_and_matches(
    reader: IndexReader, document_id: str, query: str, _version: object
) -> tuple[str, list[tuple[int, int]]]:
    known = searchable_index(reader)
    if query.strip() and (hit := _find(reader, document_id, hit_options(known))):
        for one in highlighted(reader, known, query, [hit], ["path"]):
            if one.matches:
                return one.text, one.matches
    found = _find(reader, document_id, {"_source": ["text"]}) or {}
    return str(found.get("_source", {}).get("text", "")), []


def _find(reader: IndexReader, document_id: str, body: dict[str, Any]) -> dict[str, Any] | None:
    hits = reader.search(body | {"query": {"ids": {"values": [document_id]}}})["hits"]["hits"]
    return hits[0] if hits else None


def _parts(text: str) -> list[int]:
    starts = [0]
    while len(text) - (start := starts[-1]) > _PART:
        gaps = (text.rfind(gap, start + _PART // 2, start + _PART) for gap in ("  ", " "))
        starts.append(next((gap for gap in gaps if gap > 0), start + _PART))
    return starts

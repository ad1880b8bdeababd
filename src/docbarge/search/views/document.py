"""Loads one document for viewing page by page, with the positions of a query's matches.

A long text is loaded one section at a time, and matches are numbered within that section.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from docbarge.elastic.indices import Index
from docbarge.elastic.reader import IndexReader, RawHit
from docbarge.model.vectors import EITHER_FORM
from docbarge.query.words import Span
from docbarge.search.highlight.fetch import highlighted
from docbarge.search.highlight.hits import page_at
from docbarge.search.scope import Scope
from docbarge.search.translate.long_texts import hit_options, matching_sections
from docbarge.search.translate.prepared import Marking, marking_for
from docbarge.text import LINE_BREAK

LAST_MATCH = -1
_PART = 20_000  # characters shown at a time, for a text that has no pages
_MAX_PAGE = 200_000  # a text with a longer page is shown in parts too


@dataclass(frozen=True)
class Cursor:
    """Where to open a document: at a page, or at a match in a section. All count from 1, and 0 is unset."""

    page: int = 0
    section: int = 0
    match: int = 0  # a number past the section's matches counts on into the later sections
    position: int = 0  # in place of those: a character of the text


@dataclass(frozen=True)
class DocumentView:
    """A document's fields, and one section of its text. Positions count from the start of the whole text."""

    id: str
    fields: dict[str, Any]  # all but the text
    starts: list[int]  # where each page starts; without `has_pages`, the text is cut into parts instead
    has_pages: bool
    span: Span  # of the section
    text: str  # of the section
    matches: list[Span]  # the matches that start in the section
    is_cut: bool  # the section may have further matches
    cursor: Cursor = Cursor()  # what is shown
    earlier: int = 0  # the nearest sections with more matches
    later: int = 0

    @property
    def own_page(self) -> tuple[int | None, str | None]:
        """The number and name of the document's own page that is shown."""
        number, name = page_at(self.fields, self.starts[self.cursor.page - 1])
        return self.cursor.page if self.has_pages else number, name

    def page_at(self, position: int) -> int:
        return max(1, bisect_right(self.starts, position))

    def bounds(self, page: int) -> Span:
        return self.starts[page - 1], self.starts[page] if page < len(self.starts) else self.span[1]

    def matches_before(self, page: int) -> int:
        return bisect_left(self.matches, (self.bounds(page)[0], 0))

    def pieces(self, start: int, end: int) -> Iterator[tuple[str, int]]:
        """Yields a stretch of the text as (piece, match number) pairs. The number is 0 between matches."""
        for number in range(max(0, bisect_left(self.matches, (start, 0)) - 1), len(self.matches)):
            first, last = max(start, self.matches[number][0]), min(end, self.matches[number][1])
            if first >= end:
                break
            if first < last:  # a phrase may run over from the page before
                yield from ((self._between(start, first), 0), (self._between(first, last), number + 1))
                start = last
        yield self._between(start, end), 0

    def _between(self, start: int, end: int) -> str:
        return self.text[start - self.span[0] : end - self.span[0]]


def find_fields(scope: Scope, document_id: str) -> tuple[dict[str, Any], Index] | None:
    """Returns all of a document's fields except the text, and its index; or None if it does not exist."""
    found = _find(scope.index_reader, document_id, {"_source": {"excludes": ["text", EITHER_FORM]}})
    return None if found is None else (dict(found.get("_source", {})), scope.index_of(found["_index"]))


def open_document(
    scope: Scope, document_id: str, query: str = "", cursor: Cursor = Cursor()
) -> DocumentView | None:
    found = _find(
        scope.index_reader,
        document_id,
        {"_source": {"excludes": ["text", EITHER_FORM]}, "seq_no_primary_term": True},
    )
    if found is None:
        return None
    document = _Document(scope, found, query)
    if cursor.position:
        return document.at_position(cursor.position - 1)
    if cursor.page and not cursor.match:
        return document.at_page(cursor.page)
    return document.at_match(cursor.section, cursor.match)


@dataclass(frozen=True)
class _Text:
    """One version of a document's text, and a query to mark in it."""

    scope: Scope = field(compare=False)
    id: str
    query: str
    fingerprint: str | None  # None unless the text has several sections
    version: object


class _Document:
    def __init__(self, scope: Scope, hit: RawHit, query: str) -> None:
        self._fields = fields = dict(hit.get("_source", {}))
        self._sections: list[int] = fields.get("section_starts", [0])
        fingerprint = fields["fingerprint"] if len(self._sections) > 1 else None
        # An index that is made again has the same name and numbers, but another uuid.
        version = (
            scope.index_reader,
            *[index.settings["uuid"] for index in scope.indices],
            hit["_index"],
            hit["_seq_no"],
        )
        self._text = _Text(scope, hit["_id"], query, fingerprint, version)
        self._length = fields["characters"] if fingerprint else len(_section(self._text, 1)[0])
        self._pages: list[int] = fields.get("page_starts", [])
        self._starts, self._has_pages = _page_starts(self._pages, self._sections, self._length)

    def at_page(self, page: int) -> DocumentView:
        page = min(page, len(self._starts))
        view = self._view(section := bisect_right(self._sections, self._starts[page - 1]))
        match = view.matches_before(page) + 1
        is_here = match <= len(view.matches) and view.page_at(view.matches[match - 1][0]) == page
        return replace(view, cursor=Cursor(page, section, match if is_here else 0))

    def at_position(self, position: int) -> DocumentView:
        view = self.at_page(max(1, bisect_right(self._starts, position)))
        before = bisect_left(view.matches, (position, 0))
        is_here = before < len(view.matches) and view.page_at(view.matches[before][0]) == view.cursor.page
        return replace(view, cursor=replace(view.cursor, match=before + 1 if is_here else 0))

    def at_match(self, section: int, match: int) -> DocumentView:
        view = self._view(
            section := min(section, len(self._sections)) or min(_matching(self._text), default=1)
        )
        # A section may match only in its copy of the next one's start.
        while match == LAST_MATCH and not view.matches and view.earlier:
            view = self._view(section := view.earlier)
        match = max(1, len(view.matches) if match == LAST_MATCH else match)
        while match > len(view.matches) and view.later:
            match, view = match - len(view.matches), self._view(section := view.later)
        if not view.matches:
            return self.at_page(1)
        match = min(match, len(view.matches))
        return replace(view, cursor=Cursor(view.page_at(view.matches[match - 1][0]), section, match))

    def _view(self, section: int) -> DocumentView:
        start, end = [*self._sections, self._length][section - 1 : section + 1]
        text, marks, is_cut = _section(self._text, section)
        movable = {at for at in self._starts if start < at < end} - set(self._pages)
        return DocumentView(
            self._text.id,
            self._fields,
            [start + _at_gap(text, at - start) if at in movable else at for at in self._starts],
            self._has_pages,
            (start, end),
            text,
            [(start + first, start + last) for first, last in marks if start + first < end],
            is_cut,
            earlier=max((number for number in _matching(self._text) if number < section), default=0),
            later=min((number for number in _matching(self._text) if number > section), default=0),
        )


def _marking(text: _Text) -> Marking:
    return marking_for(text.scope, text.scope.parse(text.query).query)


@lru_cache(4)
def _matching(text: _Text) -> dict[int, RawHit]:
    """Returns the hits of the sections that may have matches, by number."""
    if not (wanted := _marking(text).sections):
        return {}
    if text.fingerprint:
        return matching_sections(text.scope.index_reader, text.fingerprint, wanted)
    hit = _find(text.scope.index_reader, text.id, hit_options(text.scope))
    return {1: hit} if hit else {}


@lru_cache(4)  # stepping through a section should not fetch it for each page
def _section(text: _Text, number: int) -> tuple[str, list[Span], bool]:
    """Returns a section's text, its matches, and whether it may have more."""
    if hit := _matching(text).get(number):
        for one in highlighted(text.scope, _marking(text), [hit], ["path"]):
            if one and one.matches:
                return one.text, one.matches, one.is_cut
    if text.fingerprint and number > 1:
        return text.scope.index_reader.section_text(text.fingerprint, number), [], False
    found = _find(text.scope.index_reader, text.id, {"_source": ["text"]}) or {}
    return str(found.get("_source", {}).get("text", "")), [], False


def _find(index_reader: IndexReader, document_id: str, body: dict[str, Any]) -> dict[str, Any] | None:
    hits = index_reader.search(body | {"query": {"ids": {"values": [document_id]}}})["hits"]["hits"]
    return hits[0] if hits else None


def _page_starts(pages: list[int], sections: list[int], length: int) -> tuple[list[int], bool]:
    """Returns where each page or part starts, and whether these are the document's own pages."""
    is_short = all(end - start <= _MAX_PAGE for start, end in pairwise([*pages, length]))
    if pages and is_short and set(sections) <= set(pages):
        return pages, True
    spans = pairwise(sorted({*pages, *sections, length}))
    return [at for start, end in spans for at in range(start, end, _PART)] or [0], False


def _at_gap(text: str, position: int) -> int:
    """Moves a position back to the end of a line, or else of a word, if there is one nearby."""
    gaps = (text.rfind(gap, position - _PART // 2, position) for gap in (LINE_BREAK, " "))
    return next((gap for gap in gaps if gap > 0), position)

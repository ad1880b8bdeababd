"""A document's fields and a bounded stretch of its text, for programs that read it piece by piece."""

from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from docbarge.errors import UsageError
from docbarge.model.records import page_edges
from docbarge.search.citations import citation
from docbarge.search.highlight.hits import page_at
from docbarge.search.scope import Scope
from docbarge.search.translate.lookups import values_in
from docbarge.search.views.document import find_fields
from docbarge.text import LINE_BREAK

_LEAST_PER_PAGE = 400  # characters that a page counts for, since each comes with its citation


class NoSuchDocument(UsageError):
    """The document or its page does not exist. One that the user cannot open gets the same message."""

    def __init__(
        self, message: str = "The index holds no such document. Its file may have been moved or deleted."
    ) -> None:
        super().__init__(message)


@dataclass(frozen=True)
class PageText:
    page: int | None  # None for text that is on no page
    page_name: str | None  # if the page is a sheet
    citation: str
    start: int  # in the document's text, in characters
    text: str


@dataclass(frozen=True)
class Excerpt:
    id: str
    path: str
    title: str
    page_count: int | None
    pages: list[PageText]
    next_start: int | None  # if more was asked for than fits: where to go on


def id_of_path(scope: Scope, path: str) -> str:
    body = {"query": {"term": {"path": path}}, "size": 1, "_source": False}
    if not (hits := scope.index_reader.search(body)["hits"]["hits"]):
        raise NoSuchDocument
    return str(hits[0]["_id"])


def read_text(
    scope: Scope, document_id: str, most: int, pages: tuple[int, int | None] | None = None, start: int = 0
) -> Excerpt:
    """Returns up to `most` characters from `start` on, of the first to the last of `pages` or of all.

    A text without pages counts as page 1.
    """
    if (found := find_fields(scope, document_id)) is None:
        raise NoSuchDocument
    fields, edges = found[0], page_edges(found[0]) or [0]
    count, end = len(fields.get("page_starts", ())), start + most + 1
    if pages:
        first, last = pages
        if not 1 <= first <= max(count, 1):
            raise NoSuchDocument(f"The document has no page {first}. Its last is {max(count, 1)}.")
        start = max(start, edges[first - 1])
        end = min([start + most + 1, *(edges[max(first, last) :][:1] if last else ())])
    later = sorted({edge for edge in edges if edge > start})
    stop = min([start + most, *later[most // _LEAST_PER_PAGE - 1 :][:1]])
    text = _stretch(scope, document_id, fields, start, min(end, stop + 1))
    next_start, end = (stop, stop) if start + len(text) > stop else (None, start + len(text))
    path = str(fields.get("path", ""))

    def piece(begin: int, until: int, page: int | None, name: str | None) -> PageText:
        shown = text[begin - start : until - start].removesuffix(LINE_BREAK).replace(LINE_BREAK, "\n")
        return PageText(page, name, citation(path, fields.get("type"), page, name), begin, shown)

    bounds = pairwise(sorted({start, *(edge for edge in later if edge < end), end}))
    pieces = [piece(begin, until, *page_at(fields, begin)) for begin, until in bounds]
    if pages and not pieces:  # it is blank
        name = next(iter(fields.get("page_names", [])[pages[0] - 1 :]), None)
        pieces = [piece(start, start, pages[0] if count else None, name)]
    return Excerpt(document_id, path, str(fields.get("title", "")), count or None, pieces, next_start)


def _stretch(scope: Scope, document_id: str, fields: dict[str, Any], start: int, end: int) -> str:
    starts, text = fields.get("section_starts", [0]), ""
    first = bisect_right(starts, start)
    for number in range(first, bisect_right(starts, end) + 1):
        if number == 1:
            sources = scope.index_reader.fetch(iter([document_id]), ["text"])
            own = LINE_BREAK.join(value for _, source in sources for value in values_in(source, "text"))
        else:
            own = scope.index_reader.section_text(fields["fingerprint"], number)
        text = text[: starts[number - 1] - starts[first - 1]] + own
    return text[start - starts[first - 1] : max(start, end) - starts[first - 1]]

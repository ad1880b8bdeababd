"""Builds the search page's URLs, and parses a search's whole state from one."""

import sys
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from docbarge.search.browse import MAX_PAGES, Facet, SearchRequest, SortOrder
from docbarge.search.document import LAST_MATCH, Place


def search_from(arguments: Mapping[str, str]) -> SearchRequest:
    """Parses a search from URL arguments. An invalid argument keeps its default."""
    sort = arguments.get("sort", "")
    return SearchRequest(
        query=arguments.get("q", ""),
        filters={facet: arguments[facet] for facet in Facet if arguments.get(facet)},
        order=SortOrder(sort) if sort in list(SortOrder) else SortOrder.RELEVANCE,
        page=number_from(arguments, "page", MAX_PAGES) or 1,
    )


def place_from(arguments: Mapping[str, str]) -> Place:
    match = LAST_MATCH if arguments.get("match") == "last" else number_from(arguments, "match")
    return Place(number_from(arguments, "page"), number_from(arguments, "section"), match)


def number_from(arguments: Mapping[str, str], name: str, most: int = sys.maxsize) -> int:
    """Returns a numeric argument clamped between 1 and `most`, or 0 if it is missing or not a number."""
    typed = arguments.get(name, "").strip().replace(",", "")[:12]
    return min(max(1, int(typed)), most) if typed.isdecimal() else 0


def search_url(wanted: SearchRequest, **changes: object) -> str:
    """Returns the search's URL with `changes` applied. It leads to page 1 unless `changes` sets the page."""
    filters = {facet.value: value for facet, value in wanted.filters.items()}
    state = {"q": wanted.query, **filters, "sort": wanted.order, "page": 1, **changes}
    usual = {"sort": SortOrder.RELEVANCE, "page": 1}
    return "/" + _query({name: value for name, value in state.items() if value != usual.get(name)})


def document_url(document_id: str, query: str = "", **place: object) -> str:
    return f"/document/{quote(document_id, safe='')}" + _query({"q": query, **place})


def original_url(document_id: str, page: int | None = None) -> str:
    return f"/original/{quote(document_id, safe='')}" + (f"#page={page}" if page else "")


def _query(state: Mapping[str, object]) -> str:
    encoded = urlencode({str(name): str(value) for name, value in state.items() if value}, errors="replace")
    return f"?{encoded}" if encoded else ""

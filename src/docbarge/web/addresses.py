"""Builds the search page's URLs, and parses a search's whole state from one."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, quote, urlencode

from flask import g

from docbarge.search.request import SortOrder
from docbarge.search.run import MAX_PAGES, SearchRequest
from docbarge.search.translate.facets import Facet
from docbarge.search.views.document import LAST_MATCH, Cursor

FILE_VIEWS = ("original", "picture")  # the browser shows these as they are


@dataclass(frozen=True)
class DocumentAddress:
    """The URLs of one document. Those of its view carry the search that led to it."""

    id: str
    index: str = ""  # needed only if several are served
    search: SearchRequest = field(default_factory=SearchRequest)

    @property
    def state(self) -> dict[str, str]:
        back = _encoded(_search_state(self.search, q="", page=self.search.page))
        return {"q": self.search.query, "index": self.index, "back": back}

    def view(self, **cursor: object) -> str:
        return self.url("document", **self.state, **cursor)

    def url(self, kind: str, **arguments: object) -> str:
        if kind in FILE_VIEWS and "key_of" in g:
            arguments |= {"token": "", "key": g.key_of(self.id)}
        return link(f"/{kind}/{quote(self.id, safe='')}", {**arguments, "index": self.index})


def search_from(arguments: Mapping[str, str]) -> SearchRequest:
    """Parses a search from URL arguments. An invalid argument keeps its default."""
    sort = arguments.get("sort", "")
    return SearchRequest(
        query=arguments.get("q", ""),
        filters={
            name: value
            for name, value in arguments.items()
            if value and (name in list(Facet) or name.startswith("fields."))
        },
        order=SortOrder(sort) if sort in list(SortOrder) else SortOrder.RELEVANCE,
        page=number_from(arguments, "page", MAX_PAGES) or 1,
        is_shallow=bool(arguments.get("shallow") and arguments.get(Facet.FOLDER)),
        with_copies=bool(arguments.get("copies")),
        expanded=arguments.get("all", ""),
    )


def search_behind(arguments: Mapping[str, str]) -> SearchRequest:
    """Parses the search that led to a document."""
    return search_from({**dict(parse_qsl(arguments.get("back", ""))), "q": arguments.get("q", "")})


def cursor_from(arguments: Mapping[str, str]) -> Cursor:
    match = LAST_MATCH if arguments.get("match") == "last" else number_from(arguments, "match")
    return Cursor(number_from(arguments, "page"), number_from(arguments, "section"), match)


def number_from(arguments: Mapping[str, str], name: str, most: int = sys.maxsize) -> int:
    """Returns a numeric argument clamped between 1 and `most`, or 0 if it is missing or not a number."""
    typed = arguments.get(name, "").strip().replace(",", "")[:12]
    return min(max(1, int(typed)), most) if typed.isdecimal() else 0


def kept_arguments(wanted: SearchRequest) -> dict[str, object]:
    """Returns the arguments that a new query keeps: the filters and the order."""
    order = "" if wanted.order == SortOrder.RELEVANCE else wanted.order
    state = {
        **wanted.filters,
        "shallow": int(wanted.is_shallow),
        "copies": int(wanted.with_copies),
        "sort": order,
    }
    return {name: value for name, value in state.items() if value}


def search_url(wanted: SearchRequest, path: str = "/", **changes: object) -> str:
    """Returns the search's URL with `changes` applied. It leads to page 1 unless `changes` sets the page."""
    return link(path, _search_state(wanted, **changes))


def link(path: str, arguments: Mapping[str, object] | None = None) -> str:
    """Returns an address on the page. All are made here, so that each carries the token if there is one."""
    encoded = _encoded({"token": g.get("token"), **(arguments or {})})
    return f"{path}?{encoded}" if encoded else path


def _search_state(wanted: SearchRequest, **changes: object) -> dict[str, object]:
    state = {
        "q": wanted.query,
        **kept_arguments(wanted),
        **({"shallow": 0} if Facet.FOLDER in changes else {}),
        **changes,
    }
    usual = {"sort": SortOrder.RELEVANCE, "page": 1}
    return {name: value for name, value in state.items() if value != usual.get(name)}


def _encoded(state: Mapping[str, object]) -> str:
    return urlencode({str(name): str(value) for name, value in state.items() if value}, errors="replace")

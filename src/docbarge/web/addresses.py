"""Builds the search page's URLs, and parses a search's whole state from one."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import islice
from urllib.parse import parse_qsl, quote, urlencode

from flask import g

from docbarge.search.request import Facet, SearchRequest, SortOrder
from docbarge.search.results import Passage
from docbarge.search.views.document import LAST_MATCH, Cursor

PAGE_SIZE = 10
MAX_PAGES = 999  # the server gives no hit past the 10,000th, and one more than a page is asked for
_MOST_MARKED = 20
FILE_VIEWS = ("original", "picture")  # the browser shows these as they are


@dataclass(frozen=True)
class DocumentAddress:
    """The URLs of one document. The URL of its view carries the search that led to it."""

    id: str
    index: str = ""  # needed only if several are served
    search: SearchRequest = field(default_factory=lambda: search_from({}))

    @property
    def state(self) -> dict[str, str]:
        back = _encoded(_search_state(self.search, q="", page=page_number(self.search)))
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
        sort=sort if sort in list(SortOrder) else SortOrder.RELEVANCE,
        offset=((number_from(arguments, "page", MAX_PAGES) or 1) - 1) * PAGE_SIZE,
        size=PAGE_SIZE,
        is_shallow=bool(arguments.get("shallow") and arguments.get(Facet.FOLDER)),
        unique=not arguments.get("copies"),
        facets=True,
        expanded=arguments.get("all", ""),
    )


def page_number(wanted: SearchRequest) -> int:
    return wanted.offset // PAGE_SIZE + 1


def search_behind(arguments: Mapping[str, str]) -> SearchRequest:
    """Parses the search that led to a document."""
    return search_from({**dict(parse_qsl(arguments.get("back", ""))), "q": arguments.get("q", "")})


def cursor_from(arguments: Mapping[str, str]) -> Cursor:
    match = LAST_MATCH if arguments.get("match") == "last" else number_from(arguments, "match")
    page, section, position = (number_from(arguments, name) for name in ("page", "section", "at"))
    return Cursor(page, section, match, position)


def number_from(arguments: Mapping[str, str], name: str, most: int = sys.maxsize) -> int:
    """Returns a numeric argument clamped between 1 and `most`, or 0 if it is missing or not a number."""
    typed = arguments.get(name, "").strip().replace(",", "")[:12]
    return min(max(1, int(typed)), most) if typed.isdecimal() else 0


def kept_arguments(wanted: SearchRequest) -> dict[str, object]:
    """Returns the arguments that a new query keeps: the filters and the order."""
    order = "" if wanted.sort == SortOrder.RELEVANCE else wanted.sort
    state = {
        **wanted.filters,
        "shallow": int(wanted.is_shallow),
        "copies": int(not wanted.unique),
        "sort": order,
    }
    return {name: value for name, value in state.items() if value}


def search_url(wanted: SearchRequest, path: str = "/", **changes: object) -> str:
    """Returns the search's URL with `changes` applied. It leads to page 1 unless `changes` sets the page."""
    return link(path, _search_state(wanted, **changes))


def passage_url(passage: Passage, index: str, wanted: SearchRequest) -> str:
    """Returns the URL of a passage's place in its document, with the question's words marked."""
    words = dict.fromkeys(passage.text[start:end].lower() for start, end in passage.highlights)
    marked = " OR ".join(f'"{word}"' for word in islice(words, _MOST_MARKED))
    return DocumentAddress(passage.id, index, replace(wanted, query=marked)).view(at=passage.start + 1)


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

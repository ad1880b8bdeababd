"""`search`: hits, each with a snippet and its page."""

import secrets
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.indices import Index, require_index
from docbarge.elastic.scan import query_index
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.query import Translation
from docbarge.search.snippets import LENGTH, Span, best_passage
from docbarge.text import LINE_BREAK

# Choosing a hit's snippet takes its whole text, so hits come a few at a time.
_AT_A_TIME = 25
# Random, so that no document can fake a mark.
_MARK = f"<{secrets.token_urlsafe(6)}>"


@dataclass(frozen=True)
class Hit:
    id: str
    score: float
    path: str
    title: str
    status: str | None
    type: str | None
    date: str | None
    page: int | None  # of the snippet's first match
    snippet: str
    highlights: list[tuple[int, int]]  # start and end in the snippet


@dataclass(frozen=True)
class Results:
    query: str
    index: str
    total: int
    hits: list[Hit]


def search(server: Server, query: str, *, index: str = DEFAULT_INDEX, size: int = 10) -> Results:
    """The best `size` hits in any index that has `path`, `title` and `text`."""
    body = request_for(query, searchable_index(server, index))
    hits: list[Hit] = []
    while True:
        page = {"from": len(hits), "size": min(_AT_A_TIME, size - len(hits))}
        # One preference for all pages: replicas may order equal scores differently.
        found = query_index(server, index, body | page, "&preference=docbarge")["hits"]
        hits += map(hit_of, found["hits"])
        if len(hits) >= size or len(found["hits"]) < page["size"]:
            return Results(query, index, found["total"]["value"], hits)


def searchable_index(server: Server, name: str) -> Index:
    index = require_index(server, name)
    if lacking := [field for field in ("path", "title", "text") if field not in index.properties]:
        raise UsageError(f"the index {name} has no field {' or '.join(lacking)}, so docbarge cannot read it.")
    return index


def request_for(query: str, index: Index) -> dict[str, Any]:
    return {
        "query": Translation(query, index.properties).clause(),
        "track_total_hits": True,
        "_source": ["path", "title", "status", "type", "date", "page_starts"],
        "highlight": highlight_for(query, index, no_match_size=LENGTH),
    }


def highlight_for(query: str, index: Index, **more: int) -> dict[str, Any]:
    """Asks for the whole text with marks, which `marked_text` reads."""
    wanted = Translation(query, index.properties).highlight_clause() or {"match_none": {}}
    text = {"highlight_query": wanted, "number_of_fragments": 0, **more}
    if index.properties["text"].get("index_options") != "offsets":
        # Without offsets, the server fails on a longer text. With them, a limit would hide late matches.
        text["max_analyzed_offset"] = 999_999
    return {"pre_tags": [_MARK], "post_tags": [_MARK], "fields": {"text": text}}


def hit_of(found: dict[str, Any]) -> Hit:
    source = found.get("_source", {})
    text, matches = marked_text(found)
    start, end = best_passage(text, matches)
    inside = matches[bisect_left(matches, (start, 0)) : bisect_left(matches, (end, 0))]
    highlights = [(first - start, min(last, end) - start) for first, last in inside]
    page = bisect_right(source["page_starts"], inside[0][0]) if inside and source.get("page_starts") else None
    path, title = (str(source.get(field, "")) for field in ("path", "title"))
    status, mime, date = map(source.get, ("status", "type", "date"))
    score = found["_score"] or 0
    return Hit(found["_id"], score, path, title, status, mime, date, page, text[start:end], highlights)


def marked_text(found: dict[str, Any]) -> tuple[str, list[Span]]:
    """A hit's text, and where each match starts and ends."""
    pieces = LINE_BREAK.join(found.get("highlight", {}).get("text", ())).split(_MARK)
    ends = list(accumulate(map(len, pieces)))
    return "".join(pieces), list(zip(ends[::2], ends[1::2], strict=False))

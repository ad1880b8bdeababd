"""`search`: hits, each with a snippet and its page."""

import re
import secrets
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.elastic.indices import Index, require_index
from docbarge.elastic.scan import query_index
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.query import Translation

_SNIPPET = 160
# The server's best passage often has one word of the query several times, and lacks the others.
_CANDIDATES = 20
# Finding a hit's page takes its whole text, so hits come a few at a time.
_AT_A_TIME = 25
# Random, so that no document can fake a mark.
_ON, _OFF = (f"<{secrets.token_hex(8)}>" for _ in range(2))
_MARKED = re.compile(f"{_ON}(.*?){_OFF}", re.DOTALL)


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
    snippet = {
        "number_of_fragments": _CANDIDATES,
        "fragment_size": _SNIPPET,
        "no_match_size": _SNIPPET,
        "order": "score",
    }
    with_pages = ["text", "page_starts"] if "page_starts" in index.properties else []
    return {
        "query": Translation(query, index.properties).clause(),
        "track_total_hits": True,
        "_source": ["path", "title", "status", "type", "date", *with_pages],
        "highlight": highlight_for(query, index, snippet),
    }


def highlight_for(query: str, index: Index, how: dict[str, Any]) -> dict[str, Any]:
    """Asks for the text with marks, which `unmark` reads."""
    text = how | {
        "highlight_query": Translation(query, index.properties).highlight_clause() or {"match_none": {}}
    }
    if index.properties["text"].get("index_options") != "offsets":
        # Without offsets, the server fails on a longer text. With them, a limit would hide late matches.
        text["max_analyzed_offset"] = 999_999
    return {"pre_tags": [_ON], "post_tags": [_OFF], "fields": {"text": text}}


def hit_of(found: dict[str, Any]) -> Hit:
    source = found.get("_source", {})
    passages = found.get("highlight", {}).get("text", [""])
    snippet, highlights = unmark(max(passages, key=lambda one: len(set(_MARKED.findall(one.lower())))))
    page = None
    if highlights and source.get("page_starts") and (offset := _locate(snippet, source["text"])) is not None:
        page = bisect_right(source["page_starts"], offset + highlights[0][0])
    path, title = (str(source.get(field, "")) for field in ("path", "title"))
    status, mime, date = map(source.get, ("status", "type", "date"))
    return Hit(found["_id"], found["_score"] or 0, path, title, status, mime, date, page, snippet, highlights)


def unmark(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """The text, and where each match starts and ends."""
    pieces = _MARKED.split(marked)
    ends = list(accumulate(map(len, pieces)))
    return "".join(pieces), list(zip(ends[::2], ends[1::2], strict=False))


def _locate(snippet: str, text: str) -> int | None:
    """Where the snippet first stands as whole words. If it stands twice, both places are matches."""
    first = offset = text.find(snippet)
    while offset >= 0:
        end = offset + len(snippet)
        if not (text[offset - 1 : offset].isalnum() or text[end : end + 1].isalnum()):
            return offset
        offset = text.find(snippet, offset + 1)
    return first if first >= 0 else None

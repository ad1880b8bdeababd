"""Fetching texts with their matches marked, in amounts that a small server can bear."""

import secrets
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from docbarge.elastic.indices import Index
from docbarge.elastic.scan import RawHit, query_index
from docbarge.elastic.server import Server
from docbarge.search.query import Translation
from docbarge.search.snippets import LENGTH, Span
from docbarge.text import LINE_BREAK

# Marking takes the server some ten bytes for each character, and it holds a reply whole.
_AT_ONCE = 6_000_000
_PASSAGES = 500  # that are marked, of a longer text
_UNKNOWN = 1_000_000  # the length of another program's text, for all that is known
# Random, so that no document can fake a mark.
_MARK = f"<{secrets.token_urlsafe(6)}>"


class Marked(NamedTuple):
    hit: RawHit
    source: dict[str, Any]
    text: str  # only its start, if nothing matches
    matches: list[Span]


def naming(index: Index) -> dict[str, Any]:
    """What a search must ask of its hits, for `marked` to fetch them."""
    return {"_source": False, "docvalue_fields": ["characters"] if index.mark else []}


def marked(
    server: Server, name: str, index: Index, query: str, hits: Sequence[RawHit], fields: list[str]
) -> Iterator[Marked]:
    """In the hits' order, less any that have been deleted since."""
    wanted = Translation(query, index.properties).highlight_clause()
    how: dict[str, Any] = {"highlight_query": wanted or {"match_none": {}}, "no_match_size": LENGTH}
    if index.properties["text"].get("index_options") != "offsets":
        # Without offsets, the server fails on a longer text. With them, a limit would hide late matches.
        how["max_analyzed_offset"] = _UNKNOWN - 1
    for batch in _batches(hits):
        is_long = _length(batch[0]) > _AT_ONCE
        how |= {"number_of_fragments": _PASSAGES if is_long else 0, "fragment_size": LENGTH}
        body = {
            "query": {"ids": {"values": [hit["_id"] for hit in batch]}},
            "size": 10 * len(batch),  # several indices behind one name may share an id
            "_source": [*fields, "text"] if is_long and wanted else fields,
            "highlight": {"pre_tags": [_MARK], "post_tags": [_MARK], "fields": {"text": how}},
        }
        found = {(one["_index"], one["_id"]): one for one in query_index(server, name, body)["hits"]["hits"]}
        for hit in batch:
            if one := found.get((hit["_index"], hit["_id"])):
                source, passages = one.get("_source", {}), one.get("highlight", {}).get("text", ())
                yield Marked(hit, source, *_placed(passages, source.pop("text", None)))


def _length(hit: RawHit) -> int:
    return int(hit.get("fields", {}).get("characters", [_UNKNOWN])[0])


def _batches(hits: Sequence[RawHit]) -> Iterator[list[RawHit]]:
    batch: list[RawHit] = []
    for hit in hits:
        if batch and (len(batch) == 100 or sum(map(_length, batch)) + _length(hit) > _AT_ONCE):
            yield batch
            batch = []
        batch.append(hit)
    if batch:
        yield batch


def _placed(passages: Sequence[str], text: str | None) -> tuple[str, list[Span]]:
    """The passages are the whole text, or else stand in `text`, in order."""
    if text is None:
        return _unmark(LINE_BREAK.join(passages))
    matches, offset = [], 0
    for passage, spans in map(_unmark, passages):
        if (start := text.find(passage, offset)) >= 0:
            matches += [(start + first, start + last) for first, last in spans]
            offset = start + len(passage)
    return text, matches


def _unmark(passage: str) -> tuple[str, list[Span]]:
    pieces = passage.split(_MARK)
    ends = list(accumulate(map(len, pieces)))
    return "".join(pieces), list(zip(ends[::2], ends[1::2], strict=False))

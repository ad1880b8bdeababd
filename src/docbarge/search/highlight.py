"""Fetching texts with their matches marked, and choosing the passage that a hit shows."""

import re
import secrets
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from docbarge.elastic.indices import Index
from docbarge.elastic.reader import IndexReader, RawHit
from docbarge.search.query import Clause
from docbarge.sections import MAX_CHARACTERS
from docbarge.text import LINE_BREAK

LENGTH = 200
_LEAD = 70  # characters of context before the first match
_MATCHES_TRIED = 200

Span = tuple[int, int]

# The most characters to highlight in one request. The server needs about ten bytes of memory for each, and
# builds the whole reply in memory.
_AT_ONCE = 2_000_000
# An index of format version 1 has a long text as one document. In one this long, only some passages are
# marked.
_TOO_LONG = 6_000_000
_PASSAGES = 500
_UNKNOWN = 1_000_000  # the assumed length of a text in another program's index, which stores no length
# Random, so that no document can fake a mark.
_MARK = f"<{secrets.token_urlsafe(6)}>"


def best_passage(text: str, matches: Sequence[Span]) -> Span:
    """Returns the span of the snippet: the first passage found with the most distinct words of the query."""
    first, last = _densest(text, matches) if matches else (0, 0)
    lead = text[max(0, first - _LEAD) : first]
    if sentence := re.match(r".*[.!?。] +", lead):
        lead = lead[sentence.end() :]
    elif first > _LEAD:
        lead = lead.partition(" ")[2].lstrip() if " " in lead else lead
    start = first - len(lead)
    tail = text[last : max(last, start + LENGTH)]
    if last + len(tail) < len(text) and (whole := re.match(r".*[.!?。](?= )|.*\S(?= )", tail)):
        tail = whole[0]
    return start, last + len(tail)


def _densest(text: str, matches: Sequence[Span]) -> Span:
    words = [text[start:end].lower() for start, end in matches]
    places: dict[str, list[int]] = {}
    for place, word in enumerate(words):
        places.setdefault(word, []).append(place)
    # A passage with all the words must contain the rarest one, so matches of rare words are tried first.
    rare_first = [place for found in sorted(places.values(), key=len) for place in found][:_MATCHES_TRIED]
    best, most = matches[0], 0
    for place in rare_first:
        low = high = place
        while low and matches[place][1] - matches[low - 1][0] <= LENGTH // 2:
            low -= 1
        while high + 1 < len(matches) and matches[high + 1][1] - matches[low][0] <= LENGTH - _LEAD:
            high += 1
        if (count := len(set(words[low : high + 1]))) > most:
            best, most = (matches[low][0], matches[high][1]), count
        if most == len(places):
            break
    return best


class Marked(NamedTuple):
    source: dict[str, Any]
    text: str  # only its start, if nothing matches
    matches: list[Span]


def highlighted(
    reader: IndexReader, index: Index, wanted: Clause | None, hits: Sequence[RawHit], fields: list[str]
) -> Iterator[Marked | None]:
    """Yields each hit's fields, text and match positions, or None if it was deleted since the search."""
    how: dict[str, Any] = {"highlight_query": wanted or {"match_none": {}}, "no_match_size": LENGTH}
    if index.properties["text"].get("index_options") != "offsets":
        # Without indexed offsets, the server fails on a longer text unless a limit is set. With offsets, no
        # limit is set, because it would hide matches late in the text.
        how[reader.server.dialect.highlight_limit] = _UNKNOWN - 1
    for batch in _batches(hits):
        is_long = _length(batch[0]) > _TOO_LONG
        how |= {"number_of_fragments": _PASSAGES if is_long else 0, "fragment_size": LENGTH}
        body = {
            "query": {"ids": {"values": [hit["_id"] for hit in batch]}},
            "size": 10 * len(batch),  # several indices behind one name may share an id
            "_source": [*fields, "text"] if is_long and wanted else fields,
            "highlight": {"pre_tags": [_MARK], "post_tags": [_MARK], "fields": {"text": how}},
        }
        reply = reader.all_sections().search(body)
        found = {(one["_index"], one["_id"]): _marked(one) for one in reply["hits"]["hits"]}
        yield from (found.get((hit["_index"], hit["_id"])) for hit in batch)


def _marked(hit: RawHit) -> Marked:
    source, passages = hit.get("_source", {}), hit.get("highlight", {}).get("text", ())
    return Marked(source, *_placed(passages, source.pop("text", None)))


def _length(hit: RawHit) -> int:
    fields = hit.get("fields", {})
    return MAX_CHARACTERS if "section_count" in fields else int(fields.get("characters", [_UNKNOWN])[0])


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
    """Returns the text and the positions of its matches, given the highlighted passages.

    If `text` is None, the passages make up the whole text. Otherwise they occur in `text`, in order.
    """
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

"""Fetching documents in pages of bounded size.

The server cannot limit a reply's bytes, and large documents often arrive together, so a page in index order
may be a thousand times the one before. In the catalogue's shuffled order every page is a fair sample, and
the pages so far tell how many documents fit in the next.
"""

from collections.abc import Iterator
from itertools import islice

from docbarge.search.compare.catalogue import Entry
from docbarge.search.compare.files import Source
from docbarge.search.compare.side import Side

PAGE_CHARACTERS = 4_000_000
PAGE_DOCUMENTS = 1000
_MOST_HITS = 10_000
_WANTED = "&filter_path=hits.hits._index,hits.hits._id,hits.hits._source"

Found = dict[tuple[str, str], Source]


def fetch(sides: tuple[Side, Side], entries: Iterator[Entry]) -> Iterator[tuple[Entry, Source]]:
    """Each entry with its document, in order. One that has been deleted since the listing is left out."""
    size, documents, characters = 2, 0, 1
    while page := list(islice(entries, size)):
        found = [_read(side, [one.id for one in page if one.side == n]) for n, side in enumerate(sides)]
        for entry in page:
            if (source := found[entry.side].pop((entry.part, entry.id), None)) is not None:
                documents, characters = documents + 1, characters + _characters(source)
                yield entry, source
        size = max(1, min(size * 2, PAGE_DOCUMENTS, PAGE_CHARACTERS * documents // characters))


def _read(side: Side, ids: list[str]) -> Found:
    if not ids:
        return {}
    # A search, not a multi-get, so that aliases, their filters and custom routing all work.
    size = min(len(ids) * len(side.indices), _MOST_HITS)
    body = {"query": {"ids": {"values": ids}}, "size": size, "sort": ["_doc"], "track_total_hits": False}
    hits = side.search(body, _WANTED).get("hits", {}).get("hits", [])
    return {(hit["_index"], hit["_id"]): hit.get("_source", {}) for hit in hits}


def _characters(source: Source) -> int:
    return sum(len(value if isinstance(value, str) else repr(value)) for value in source.values())

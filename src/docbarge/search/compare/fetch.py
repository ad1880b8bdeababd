"""Fetching both sides' documents, in the catalogue's shuffled order and in pages of bounded size."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from docbarge.elastic.sources import PageSize, Source
from docbarge.search.compare.catalogue import CatalogueEntry
from docbarge.search.compare.side import Side

_MOST_HITS = 10_000

_SourcesByKey = dict[tuple[str, str], Source]


def fetch(
    sides: tuple[Side, Side], entries: Iterator[CatalogueEntry]
) -> Iterator[tuple[CatalogueEntry, Source]]:
    """Each entry with its document, in order. One that has been deleted since the listing is left out."""
    readers = ThreadPoolExecutor(len(sides))

    def order(size: int) -> tuple[list[CatalogueEntry], list[Future[_SourcesByKey]]]:
        page = list(islice(entries, size))
        ids = ([entry.id for entry in page if entry.side == number] for number in range(len(sides)))
        return page, [readers.submit(_read, *wanted) for wanted in zip(sides, ids, strict=True)]

    try:
        size = PageSize()
        page, replies = order(size.next)
        while page:
            found = [reply.result() for reply in replies]
            size.learn(source for sources in found for source in sources.values())
            # The servers read the next page while this one is compared.
            arrived, (page, replies) = page, order(size.next)
            for entry in arrived:
                if (source := found[entry.side].pop((entry.part, entry.id), None)) is not None:
                    yield entry, source
    finally:
        readers.shutdown(wait=False, cancel_futures=True)


def _read(side: Side, ids: list[str]) -> _SourcesByKey:
    if not ids:
        return {}
    # A search, not a multi-get, so that aliases, their filters and custom routing all work.
    size = min(len(ids) * len(side.indices), _MOST_HITS)
    body = {"query": {"ids": {"values": ids}}, "size": size, "sort": ["_doc"], "track_total_hits": False}
    # No filter_path: the server would parse every source to apply it, which costs half as much again.
    hits = side.search(body)["hits"]["hits"]
    return {(hit["_index"], hit["_id"]): hit.get("_source", {}) for hit in hits}

"""Fetching whole documents in pages of bounded size.

The server cannot limit a reply's bytes, and large documents often arrive together, so a page in index order
may be a thousand times the one before. In a shuffled order every page is a fair sample, and the pages so far
tell how many documents fit in the next.
"""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from docbarge.elastic.scan import query_index
from docbarge.elastic.server import Server

PAGE_CHARACTERS = 4_000_000
PAGE_DOCUMENTS = 2000

Source = dict[str, Any]


class PageSize:
    def __init__(self) -> None:
        self.next = 2
        self._documents, self._characters = 0, 1

    def learn(self, sources: Iterable[Source]) -> None:
        for source in sources:
            self._documents += 1
            self._characters += sum(len(v if isinstance(v, str) else repr(v)) for v in source.values())
        fitting = PAGE_CHARACTERS * self._documents // self._characters
        self.next = max(1, min(self.next * 2, PAGE_DOCUMENTS, fitting))


def fetch_sources(
    server: Server, index: str, ids: Iterator[str], fields: list[str] | bool = True
) -> Iterator[tuple[str, Source]]:
    """Those of the documents that exist. docbarge's ids are hashes, so sorting them shuffles."""
    size = PageSize()
    while page := list(islice(ids, size.next)):
        body = {"query": {"ids": {"values": page}}, "size": len(page), "sort": ["_doc"], "_source": fields}
        found = {
            hit["_id"]: hit.get("_source", {}) for hit in query_index(server, index, body)["hits"]["hits"]
        }
        size.learn(found.values())
        yield from found.items()

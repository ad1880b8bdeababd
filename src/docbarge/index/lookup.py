"""Looks up the fingerprints of the documents in an index, including the further sections of long texts."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from docbarge.elastic.reader import PAGE, IndexReader, RawHit
from docbarge.elastic.server import Server

_FINGERPRINTS = {"_source": False, "docvalue_fields": ["fingerprint", "section_of", "section_count"]}


class Indexed(NamedTuple):
    id: str
    fingerprint: str
    section_of: str | None = None
    section_count: int = 1


def under_roots(server: Server, index: str, roots: list[str] | None) -> Iterator[list[Indexed]]:
    """Yields pages of the documents under the given archive roots, or of the whole index if None."""
    return matching(server, index, under(roots))


def under(roots: list[str] | None) -> dict[str, Any]:
    return {"match_all": {}} if roots is None else {"terms": {"root": roots}}


def with_ids(ids: Sequence[str]) -> dict[str, Any]:
    """Returns the query for these documents and their further sections."""
    return {"bool": {"should": [{"ids": {"values": ids}}, {"terms": {"section_of": ids}}]}}


def of_ids(server: Server, index: str, ids: list[str]) -> list[Indexed]:
    """Returns those of these documents that exist. Takes at most `PAGE` ids."""
    body = {"query": {"ids": {"values": ids}}, "size": PAGE, **_FINGERPRINTS}
    reader = IndexReader(server, index, with_sections=True)
    reply = reader.search(body, filter_path=["took", "hits.hits._id", "hits.hits.fields"])
    return list(map(_indexed, reply.get("hits", {}).get("hits", [])))


def sections_of(server: Server, index: str, ids: list[str]) -> Iterator[list[Indexed]]:
    """Yields pages of the further sections of these documents."""
    return matching(server, index, {"terms": {"section_of": ids}})


def matching(server: Server, index: str, query: dict[str, Any]) -> Iterator[list[Indexed]]:
    pages = IndexReader(server, index, with_sections=True).scan({"query": query, **_FINGERPRINTS})
    return (list(map(_indexed, hits)) for hits in pages)


def _indexed(hit: RawHit) -> Indexed:
    found = hit.get("fields", {})
    fingerprint = found.get("fingerprint", [""])[0]
    if "section_count" not in found:
        return Indexed(hit["_id"], fingerprint)
    return Indexed(hit["_id"], fingerprint, found.get("section_of", [None])[0], found["section_count"][0])

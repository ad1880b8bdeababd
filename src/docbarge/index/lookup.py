"""The fingerprints that an index holds."""

from collections.abc import Iterator

from docbarge.elastic.reader import PAGE, IndexReader, RawHit
from docbarge.elastic.server import Server

_FINGERPRINTS = {"_source": False, "docvalue_fields": ["fingerprint"]}


def under_roots(server: Server, index: str, roots: list[str] | None) -> Iterator[dict[str, str]]:
    """By id, a page at a time. With None for the roots, those of the whole index."""
    query = {"match_all": {}} if roots is None else {"terms": {"root": roots}}
    return map(_by_id, IndexReader(server, index).scan({"query": query, **_FINGERPRINTS}))


def of_ids(server: Server, index: str, ids: list[str]) -> dict[str, str]:
    """By id, for up to a page of ids."""
    body = {"query": {"ids": {"values": ids}}, "size": PAGE, **_FINGERPRINTS}
    reply = IndexReader(server, index).search(body, filter_path=["took", "hits.hits._id", "hits.hits.fields"])
    return _by_id(reply.get("hits", {}).get("hits", []))


def _by_id(hits: list[RawHit]) -> dict[str, str]:
    return {hit["_id"]: hit.get("fields", {}).get("fingerprint", [""])[0] for hit in hits}

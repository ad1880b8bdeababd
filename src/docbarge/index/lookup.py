"""Looks up the fingerprints of the documents in an index."""

from collections.abc import Iterator

from docbarge.elastic.reader import PAGE, IndexReader, RawHit
from docbarge.elastic.server import Server

_FINGERPRINTS = {"_source": False, "docvalue_fields": ["fingerprint"]}


def under_roots(server: Server, index: str, roots: list[str] | None) -> Iterator[dict[str, str]]:
    """Yields pages that map id to fingerprint for the given archive roots, or for the whole index if None."""
    query = {"match_all": {}} if roots is None else {"terms": {"root": roots}}
    return map(_by_id, IndexReader(server, index).scan({"query": query, **_FINGERPRINTS}))


def of_ids(server: Server, index: str, ids: list[str]) -> dict[str, str]:
    """Returns the fingerprints of these documents, by id. Takes at most `PAGE` ids."""
    body = {"query": {"ids": {"values": ids}}, "size": PAGE, **_FINGERPRINTS}
    reply = IndexReader(server, index).search(body, filter_path=["took", "hits.hits._id", "hits.hits.fields"])
    return _by_id(reply.get("hits", {}).get("hits", []))


def _by_id(hits: list[RawHit]) -> dict[str, str]:
    return {hit["_id"]: hit.get("fields", {}).get("fingerprint", [""])[0] for hit in hits}

"""A quick check that an index holds exactly an archive's records: the server adds up their fingerprints."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.index import lookup
from docbarge.model.documents import Totals


def has_totals(
    server: Server, index: str, roots: list[str] | None, expected: Totals, besides: Sequence[str] = ()
) -> bool:
    """Whether the documents under these roots have these totals, and all their sections and no others.

    Without roots, the whole index counts. The ids in `besides` do not. A wrong set of documents passes with a
    chance of one in 268 million.
    """
    under_roots = {"bool": {"filter": lookup.under(roots), "must_not": lookup.with_ids(besides)}}
    body = {"query": under_roots, "size": 0, "track_total_hits": True}
    reply = IndexReader(server, index).search(
        body | {"aggs": {"sum": {"sum": {"field": "short_fingerprint"}}}}
    )
    if Totals(reply["hits"]["total"]["value"], reply["aggregations"]["sum"]["value"]) != expected:
        return False
    long_texts = {"bool": {"filter": [under_roots, {"exists": {"field": "section_count"}}]}}
    if not IndexReader(server, index, with_sections=True).count(long_texts):
        return True
    sections = set(chain.from_iterable(lookup.matching(server, index, long_texts)))
    wanted = {(one.id, one.fingerprint): one.section_count - 1 for one in sections if not one.section_of}
    return Counter((one.section_of, one.fingerprint) for one in sections if one.section_of) == wanted

"""Finding the documents that an index holds although its gate would not let them in today."""

from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from docbarge.elastic.indices import Restricted
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.index.gate import JUDGED_BY, Gate, Verdict
from docbarge.index.lookup import Indexed
from docbarge.model.records import display_path


def to_withdraw(server: Server, index: str, gate: Gate) -> Iterator[Indexed]:
    """Yields such documents of every archive, and of none, with their further sections.

    Those that an archive's own exclusions match are left to the comparison with its records.
    """
    suspects: list[dict[str, Any]] = []
    if gate.choice is not Restricted.INCLUDE:
        suspects.append({"term": {"restricted": True}})
    if gate.forgotten:
        suspects.append({"terms": {"root": gate.forgotten}})
    if folders := [display_path(root) for root, patterns in gate.archives if patterns]:
        of_an_archive = {"terms": {"root": gate.roots}}
        suspects.append({"bool": {"filter": {"terms": {"folders": folders}}, "must_not": of_an_archive}})
    reader, query = IndexReader(server, index, with_sections=True), {"bool": {"should": suspects}}
    if suspects and reader.count(query):
        for hit in chain.from_iterable(reader.scan({"query": query, "_source": [*JUDGED_BY, "section_of"]})):
            if gate.on_document(hit["_source"]) not in (Verdict.PASSES, Verdict.UNKNOWN):
                yield Indexed(hit["_id"], "", hit["_source"].get("section_of"))


def unjudged_archives(server: Server, index: str, gate: Gate, but: Collection[str] = ()) -> list[str]:
    """Returns the roots that have documents without permissions, if the gate needs to know those."""
    roots = [root for root in gate.roots if root not in but and root not in gate.forgotten]
    if gate.choice is Restricted.INCLUDE or not roots:
        return []
    return IndexReader(server, index).roots_without_permissions(roots)


def explain_unjudged(roots: list[str]) -> str:
    return (
        f"the documents of {' and '.join(roots)} are from before docbarge kept permissions, so it cannot "
        "tell which are restricted. Run `docbarge ingest` on each such archive first, or `docbarge forget` it"
    )

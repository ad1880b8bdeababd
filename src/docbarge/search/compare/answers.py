"""Asking one side a query."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from docbarge.search.compare.files import NAMING_FIELDS, file_of
from docbarge.search.compare.result import RankedHit
from docbarge.search.compare.side import Side
from docbarge.search.query import Translation

TOP = 25
_MOST_HITS = 10_000
# How a score's explanation names what comes from the whole index, and not from the document.
_STATISTICS = ("n", "N", "avgdl")

Name = tuple[str, int]  # a file, and which of its copies
Evidence = list[tuple[str, float]]


@dataclass(frozen=True)
class Answer:
    total: int
    hits: dict[Name, RankedHit]
    evidence: dict[Name, Evidence]  # the inputs of a hit's score that are its own: frequencies and lengths


def best_hits(side: Side, query: str) -> Answer:
    return _ask(side, query, {"size": TOP})


def explained_hits(side: Side, query: str, ids: set[str]) -> Answer:
    """Those of these documents that match, however low they rank."""
    size = min(len(ids) * len(side.indices), _MOST_HITS)
    only = {"ids": {"values": sorted(ids)}}
    return _ask(side, query, {"size": size, "post_filter": only, "explain": True})


def _ask(side: Side, query: str, options: dict[str, Any]) -> Answer:
    clause = Translation(query, side.properties).clause()
    body = {"query": clause, "track_total_hits": True, "_source": NAMING_FIELDS, **options}
    # Without this, each shard scores by its own term statistics.
    found = side.search(body, "&search_type=dfs_query_then_fetch")["hits"]
    answer, copies = Answer(found["total"]["value"], {}, {}), Counter[str]()
    for hit in found["hits"]:
        file = file_of(hit)
        copies[file] += 1
        path, title = (str(hit.get("_source", {}).get(field, "")) for field in ("path", "title"))
        answer.hits[file, copies[file]] = RankedHit(hit["_id"], file, path, title, hit["_score"])
        if explanation := hit.get("_explanation"):
            answer.evidence[file, copies[file]] = sorted(_own_inputs(explanation))
    return answer


def _own_inputs(explanation: dict[str, Any]) -> Iterator[tuple[str, float]]:
    for detail in explanation["details"]:
        yield from _own_inputs(detail)
    label = re.split(r"\W", explanation["description"], maxsplit=1)[0]
    if not explanation["details"] and label not in _STATISTICS:
        yield label, explanation["value"]

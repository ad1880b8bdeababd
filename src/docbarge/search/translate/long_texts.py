"""Searching long texts, whose sections are separate documents.

A query is about whole files: its words may lie in different sections, and an excluded word in any. So the
further sections are searched first, for each term. The main query then runs on first sections alone, and
counts a term as matched in every file that has it in a further section.
"""

from collections.abc import Sequence
from typing import Any

from docbarge.elastic.reader import IS_FURTHER_SECTION, IndexReader, RawHit
from docbarge.query.tree import Words
from docbarge.search.scope import Scope
from docbarge.search.translate.word_clauses import Clause

_MAX_BUCKETS = 60_000  # the most buckets in one reply, and the most values in one `terms` query
_SCORED = 100  # this many matches in further sections get a score of their own, and the rest rank last
_MAX_SECTIONS = 10_000

_SECTION_FIELDS = ["characters", "fingerprint", "section_count", "section_number"]


def found_further_on(index_reader: IndexReader, terms: dict[Words, Clause]) -> dict[Words, list[Clause]]:
    """Returns, for each term, clauses that match the files which have it in a further section."""
    files: dict[Words, list[str]] = {term: [] for term in terms}
    size = _MAX_BUCKETS // (len(terms) + 1)
    paging: dict[str, Any] = {"size": size, "sources": [{"file": {"terms": {"field": "fingerprint"}}}]}
    body = {
        "query": {"bool": {"filter": IS_FURTHER_SECTION, "must": {"bool": {"should": list(terms.values())}}}},
        "aggs": {
            "files": {"composite": paging, "aggs": {"by": {"filters": {"filters": list(terms.values())}}}}
        },
        "_source": False,
    }
    best = {"size": max(1, _SCORED // len(terms)), "collapse": {"field": "fingerprint"}}
    reply = index_reader.all_sections().search(body | best)
    scores = {value_of(hit, "fingerprint"): hit["_score"] / len(terms) for hit in reply["hits"]["hits"]}
    while True:
        page = reply["aggregations"]["files"]
        for bucket in page["buckets"]:
            for term, counted in zip(terms, bucket["by"]["buckets"], strict=True):
                if counted["doc_count"]:
                    files[term].append(bucket["key"]["file"])
        if len(page["buckets"]) < size:
            return {term: _clauses(found, scores) for term, found in files.items() if found}
        paging["after"] = page["after_key"]
        reply = index_reader.all_sections().search(body | {"size": 0})


def _clauses(files: list[str], scores: dict[str, float]) -> list[Clause]:
    groups = [(files[n : n + _MAX_BUCKETS], 0.0) for n in range(0, len(files), _MAX_BUCKETS)]
    groups += [([file], scores[file]) for file in files if file in scores]
    return [{"terms": {"fingerprint": some, "boost": score}} for some, score in groups]


def best_sections(index_reader: IndexReader, hits: Sequence[RawHit], wanted: Clause | None) -> list[RawHit]:
    """Returns, for each hit, the document to take its snippet from: its best section, or else the hit."""
    long = [value_of(hit, "fingerprint") for hit in hits if value_of(hit, "section_count")]
    if not (long and wanted):
        return list(hits)
    body = _sections_of(long, wanted) | {"size": len(long), "collapse": {"field": "fingerprint"}}
    best = {
        value_of(hit, "fingerprint"): hit for hit in index_reader.all_sections().search(body)["hits"]["hits"]
    }
    return [best.get(value_of(hit, "fingerprint"), hit) for hit in hits]


def first_sections(
    index_reader: IndexReader, hits: Sequence[RawHit], fields: list[str]
) -> dict[str, dict[str, Any]]:
    """Returns these fields of each hit, by id."""
    if not hits:
        return {}
    wanted = {"terms": {"fingerprint": [value_of(hit, "fingerprint") for hit in hits]}}
    body = {"query": wanted, "size": len(hits), "collapse": {"field": "fingerprint"}, "_source": fields}
    return {hit["_id"]: hit["_source"] for hit in index_reader.search(body)["hits"]["hits"]}


def matching_sections(index_reader: IndexReader, fingerprint: str, wanted: Clause) -> dict[int, RawHit]:
    """Returns the sections of one text that match, by number."""
    body = _sections_of([fingerprint], wanted) | {"size": _MAX_SECTIONS, "sort": ["_doc"]}
    return {section_number(hit): hit for hit in index_reader.all_sections().search(body)["hits"]["hits"]}


def section_number(hit: RawHit) -> int:
    return int(value_of(hit, "section_number") or 1)


def hit_options(scope: Scope) -> dict[str, Any]:
    """Returns the search options that make hits carry what is needed to fetch their snippets."""
    return {"_source": False, "docvalue_fields": _SECTION_FIELDS if scope.is_docbarges else []}


def _sections_of(fingerprints: list[str], wanted: Clause) -> dict[str, Any]:
    query = {"bool": {"filter": {"terms": {"fingerprint": fingerprints}}, "must": wanted}}
    return {"query": query, "_source": False, "docvalue_fields": _SECTION_FIELDS}


def value_of(hit: RawHit, field: str) -> Any:
    return hit.get("fields", {}).get(field, [None])[0]

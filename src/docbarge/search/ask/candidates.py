"""Asking the server which texts may hold the answer, by their words and by their passages' vectors."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from docbarge.elastic.reader import IS_FURTHER_SECTION, RawHit
from docbarge.model.vectors import MODEL_KEY, VectorModel
from docbarge.search.ask.question import Term
from docbarge.search.scope import CONTENT_ID, PREFERENCE, Scope
from docbarge.search.translate.long_texts import hit_options, value_of
from docbarge.search.translate.word_clauses import Clause, phrase

_OTHER_FORMS = 0.5  # what any form of a word adds, against the word itself
_TITLE = 0.3
_MOST_LONG_TEXTS = 60_000  # the most values in one `terms` query
_ROUNDS = 3


class Counts(NamedTuple):
    documents: int
    with_term: dict[Term, int]  # in any of its forms
    without_vectors: int

    def share(self, term: Term) -> float:
        return (self.with_term[term] + 0.5) / (self.documents + 1)


@dataclass(frozen=True)
class Finder:
    scope: Scope
    within: Clause | None  # the files that may answer
    count: int  # how many texts to ask for

    def counts(self, terms: Sequence[Term], models: Mapping[str, VectorModel]) -> Counts:
        """`models` are by concrete index. Only what the user can see is counted."""
        waiting = [
            {"bool": {"filter": {"term": {"_index": name}}, "must_not": {"term": {MODEL_KEY: model.key}}}}
            for name, model in models.items()
        ]
        with_text = {"range": {"characters": {"gt": 0}}}
        lacking = {"filter": [with_text, *filter(None, [self.within])], "should": waiting}
        filters = [
            *map(_any_form, terms),
            *([{"bool": lacking | {"minimum_should_match": 1}}] * bool(models)),
        ]
        body = {"size": 0, "track_total_hits": True}
        reply = self.scope.index_reader.search(
            body | ({"aggs": {"each": {"filters": {"filters": filters}}}} if filters else {})
        )
        found = [one["doc_count"] for one in reply["aggregations"]["each"]["buckets"]] if filters else []
        with_term = dict(zip(terms, found, strict=False))
        return Counts(reply["hits"]["total"]["value"], with_term, found[-1] if models else 0)

    def by_words(self, counts: Counts) -> list[RawHit]:
        """Returns first and further sections, the best first. Identical files are one."""
        if not (clauses := [one for term in counts.with_term for one in _scoring(term, counts)]):
            return []
        scope, any_word = self.scope, {"bool": {"should": clauses}}
        folding = {"collapse": {"field": CONTENT_ID}} if scope.can_fold_copies else {}
        hits = self._search(any_word, self.within, folding)
        if further := self._further_sections():
            hits += self._search(any_word, further, {}, with_sections=True)
        return sorted(hits, key=lambda hit: -hit["_score"])

    def by_meaning(self, model: VectorModel, vector: list[int]) -> list[RawHit]:
        """Returns first sections, the best first. Where copies fill the list, it asks again without them."""
        found: dict[str, RawHit] = {}
        for _ in range(_ROUNDS):
            new = {"bool": {"must_not": {"terms": {CONTENT_ID: list(found)}}}} if found else None
            among = {"bool": {"filter": list(filter(None, [self.within, new]))}}
            hits = self._search(self.scope.index_reader.nearest_clause(model, vector, self.count, among))
            for hit in hits:
                found.setdefault(content_of(hit), hit)
            if len(hits) < self.count or len(found) >= self.count / 2:
                break
        return list(found.values())

    def _further_sections(self) -> Clause | None:
        """Returns the clause of the further sections that may answer. `within` is about whole files."""
        if "section_of" not in self.scope.properties:
            return None
        if not self.within:
            return IS_FURTHER_SECTION
        long = {"bool": {"filter": [self.within, {"exists": {"field": "section_count"}}]}}
        tally = {"terms": {"field": "fingerprint", "size": _MOST_LONG_TEXTS}}
        reply = self.scope.index_reader.search({"query": long, "size": 0, "aggs": {"long": tally}})
        keys = [bucket["key"] for bucket in reply["aggregations"]["long"]["buckets"]]
        return {"bool": {"filter": [IS_FURTHER_SECTION, {"terms": {"fingerprint": keys}}]}} if keys else None

    def _search(
        self,
        query: Clause,
        among: Clause | None = None,
        more: Mapping[str, Any] = {},
        *,
        with_sections: bool = False,
    ) -> list[RawHit]:
        scope, options = self.scope, hit_options(self.scope)
        options["docvalue_fields"] = [*options["docvalue_fields"], *[CONTENT_ID] * scope.can_fold_copies]
        query = {"bool": {"must": query, "filter": among}} if among else query
        body = {
            "query": query,
            "size": min(self.count, scope.max_hits),
            "track_total_hits": False,
            **options,
            **more,
        }
        reader = scope.index_reader.all_sections() if with_sections else scope.index_reader
        hits: list[RawHit] = reader.search(body, preference=PREFERENCE)["hits"]["hits"]
        return hits


def content_of(hit: RawHit) -> str:
    """Returns what identical files share."""
    return str(value_of(hit, CONTENT_ID) or value_of(hit, "fingerprint") or f"{hit['_index']}/{hit['_id']}")


def _any_form(term: Term) -> Clause:
    return {"prefix": {"text": term.stem}} if term.has_forms else phrase(term.word, ["text"])


def _scoring(term: Term, counts: Counts) -> Iterator[Clause]:
    yield phrase(term.word, ["text", f"title^{_TITLE}"])
    if term.has_forms:
        yield {
            "constant_score": {
                "filter": _any_form(term),
                "boost": -_OTHER_FORMS * math.log(counts.share(term)),
            }
        }

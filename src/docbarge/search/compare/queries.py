"""Comparing the two answers to a query, without taking ties or term statistics for differences."""

from dataclasses import replace
from math import inf, isclose

from docbarge.search.compare.answers import TOP, Answer, Name, best_hits, explained_hits
from docbarge.search.compare.catalogue import Catalogue
from docbarge.search.compare.overlap import rank_biased_overlap
from docbarge.search.compare.result import Agreement, Origin, QueryComparison, Ranking, SideSummary

# Scores are 32-bit floats, and the order of a sum can change their last digit.
_TOLERANCE = 1e-6


def compare_query(catalogue: Catalogue, query: str, origin: Origin) -> QueryComparison:
    a, b = (best_hits(side, query) for side in catalogue.sides)
    if not _score_alike(a, b):
        a, b = _widened(catalogue, 0, query, a, b), _widened(catalogue, 1, query, b, a)
    order_a = _order(a, b)
    order_b = order_a if _score_alike(a, b) else _order(b, a)
    shared = set(order_a) & set(order_b)
    summary_a, summary_b = (side.summary for side in catalogue.sides)
    return QueryComparison(
        query,
        origin,
        *_judge(a, b, order_a == order_b, summary_a, summary_b),
        overlap=len(shared),
        rank_biased_overlap=rank_biased_overlap(order_a, order_b),
        score_gap=max((abs(a.hits[name].score - b.hits[name].score) for name in shared), default=0.0),
        a=_ranking(a, order_a, order_b),
        b=_ranking(b, order_b, order_a),
    )


def _score_alike(a: Answer, b: Answer) -> bool:
    return a.hits.keys() == b.hits.keys() and all(
        isclose(hit.score, b.hits[name].score, rel_tol=_TOLERANCE) for name, hit in a.hits.items()
    )


def _widened(catalogue: Catalogue, side: int, query: str, own: Answer, other: Answer) -> Answer:
    """With the other side's hits too: one that is not in this top may only have lost a tie at the cut."""
    ids = {hit.id for hit in own.hits.values()}
    if own.hits.keys() != other.hits.keys():
        ids.update(catalogue.ids_of(side, {file for file, _ in own.hits | other.hits}))
    return replace(explained_hits(catalogue.sides[side], query, ids), total=own.total) if ids else own


def _order(own: Answer, other: Answer) -> list[Name]:
    """Ties are broken as the other side ranks them, so two orders differ only where they must."""

    def place(name: Name) -> tuple[float, float, Name]:
        return -own.hits[name].score, -other.hits[name].score if name in other.hits else inf, name

    return sorted(own.hits, key=place)[:TOP]


def _ranking(answer: Answer, order: list[Name], other_order: list[Name]) -> Ranking:
    ranks = {name: rank for rank, name in enumerate(other_order, 1)}
    return Ranking(answer.total, tuple(replace(answer.hits[n], other_rank=ranks.get(n)) for n in order))


def _judge(
    a: Answer, b: Answer, in_order: bool, index_a: SideSummary, index_b: SideSummary
) -> tuple[Agreement, str]:
    if a.total != b.total or a.hits.keys() != b.hits.keys():
        return Agreement.HITS, "some documents match in only one index"
    if _score_alike(a, b):
        return Agreement.SAME, ""
    strictly = Agreement.SCORES if in_order else Agreement.ORDER
    if a.evidence != b.evidence:
        return strictly, "the hits differ in their own text, mapping or analyzer"
    if cause := _harmless_cause(index_a, index_b):
        return Agreement.SCORES, cause
    return strictly, "the other documents give other term statistics"


def _harmless_cause(a: SideSummary, b: SideSummary) -> str | None:
    """Why equal documents may have other term statistics."""
    counted = "overwritten or deleted documents, which count in term statistics until segments merge"
    if holders := [label for label, index in (("A", a), ("B", b)) if index.deleted]:
        return f"{' and '.join(holders)} {'hold' if len(holders) > 1 else 'holds'} {counted}"
    if a.documents != b.documents:
        return None
    if a.deleted is None or b.deleted is None:
        return f"an index probably holds {counted}"
    if max(a.shards, b.shards) > 1:
        return "term statistics depend on how the documents fall into shards"
    return None

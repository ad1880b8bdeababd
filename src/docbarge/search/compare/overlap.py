"""Rank-biased overlap: Webber, Moffat and Zobel's measure of how alike two rankings are."""

from collections.abc import Hashable, Sequence

PERSISTENCE = 0.9


def rank_biased_overlap(a: Sequence[Hashable], b: Sequence[Hashable], p: float = PERSISTENCE) -> float:
    """From 0 for disjoint rankings to 1 for equal ones. Each rank weighs `p` times the one above it.

    This is the extrapolated form: below its end, a ranking is taken to agree as it did up to there.
    """
    short, long = sorted((a, b), key=len)
    if not short:
        return 0.0 if long else 1.0

    def shared(depth: int) -> int:
        return len(set(short[:depth]) & set(long[:depth]))

    rate = shared(len(short)) / len(short)
    agreements = [(shared(d) + rate * max(0, d - len(short))) / d for d in range(1, len(long) + 1)]
    seen = (1 - p) * sum(agreement * p**rank for rank, agreement in enumerate(agreements))
    return round(seen + agreements[-1] * p ** len(long), 12)

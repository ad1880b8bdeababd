"""Turns marks on single words into marks on matches, for a server that marks only words.

Such a server marks each word of a phrase apart, and the words of `a w/3 b` wherever they stand.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import regex

from docbarge.search.spellings import spellings
from docbarge.search.tree import Near, Term
from docbarge.text import EMOJI, UNSPACED

Span = tuple[int, int]

# A word, as the index splits them.
_WORD = regex.compile(
    rf"[{UNSPACED}]\p{{M}}*|(?=\p{{L}})(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}\u00ad\u200c\u200d])+"
    rf"|\d+|\p{{No}}+|[{EMOJI}]"
)


@dataclass(frozen=True)
class PhraseLengths:
    """How many words the matches of some terms have."""

    lengths: Collection[int] = (1,)
    has_strays: bool = False  # the words of a phrase that ends in a star are marked even where they are alone

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "PhraseLengths":
        lengths = {length for term in terms for length in _lengths(term)}
        return cls(lengths, any(term.is_prefix and max(_lengths(term)) > 1 for term in terms))

    def joined(self, text: str, marks: Sequence[Span]) -> list[Span]:
        if max(self.lengths, default=1) == 1:
            return list(marks)
        joined = []
        for run in _runs(text, marks):
            while run:
                length = max((one for one in self.lengths if one <= len(run)), default=0)
                if length or not self.has_strays:
                    joined.append((run[0][0], run[length - 1][1]))
                run = run[length:] if length else []
        return joined


def near_each_other(text: str, near: Near, left: Iterable[Span], right: Iterable[Span]) -> Iterator[Span]:
    """Yields the matches of the two sides that are close enough to one of the other side."""
    sides = set(left), set(right)
    for one, other in pairwise(sorted(sides[0] | sides[1])):
        is_forward = one in sides[0] and other in sides[1]
        is_backward = one in sides[1] and other in sides[0] and not near.is_ordered
        if (is_forward or is_backward) and not _has_words(text, one[1], other[0], near.distance):
            yield from (one, other)


def _lengths(term: Term) -> list[int]:
    if term.pattern or term.edits or term.slop:
        return [1]
    return [max(1, len(_WORD.findall(text))) for text in spellings(term.text)]


def _runs(text: str, marks: Sequence[Span]) -> list[list[Span]]:
    runs: list[list[Span]] = []
    for mark in marks:
        if not runs or _has_words(text, runs[-1][-1][1], mark[0], 1):
            runs.append([])
        runs[-1].append(mark)
    return runs


def _has_words(text: str, start: int, end: int, count: int) -> bool:
    return start < end and any(islice(_WORD.finditer(text, start, end), count - 1, count))

"""Scoring passages by the question's words, with BM25."""

import heapq
import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from docbarge.query.folding import FoldedText, fold
from docbarge.query.words import Span
from docbarge.search.ask.candidates import Counts
from docbarge.search.ask.question import Term
from docbarge.search.ask.texts import Section

_SATURATION, _LENGTH_EFFECT = 1.2, 0.6  # BM25's k1 and b
_USUAL_LENGTH, _SHORTEST = 900, 200  # characters. A heading alone must not win by being short
_IN_TITLE = 0.6  # the least that a word of the title counts, in any passage that has another word
_OTHER_FORM = 0.7  # of the weight of the word as it was typed


class WordScore(NamedTuple):
    score: float
    coverage: float  # how much of the question's weight the passage has, from 0 to 1


class WordRanking:
    """A word's weight is its rarity among blocks, since nearly every long text has nearly every word."""

    def __init__(self, counts: Counts, sections: Sequence[Section]) -> None:
        self._terms = terms = list(counts.with_term)
        self._blocks: list[tuple[Section, int, set[int]]] = []
        self._named: dict[Section, set[int]] = {}  # the terms that are in its document's title or name
        with_term, of_those_texts = Counter[int](), Counter[int]()
        needles = list(enumerate(term.needle for term in terms))
        for section in sections:
            found, blocks = Counter[int](), section.passages.blocks
            self._named[section] = named = {
                n for n, term in enumerate(terms) if term.pattern.search(section.document.names)
            }
            for number, (start, end) in enumerate(blocks):
                text = fold(section.text[start:end])
                if present := [
                    n for n, needle in needles if needle in text and terms[n].pattern.search(text)
                ]:
                    found.update(present)
                    self._blocks.append((section, number, named.union(present)))
            with_term.update(found)
            of_those_texts.update(dict.fromkeys(found, len(blocks)))
        shares = (
            counts.share(term) * (with_term[n] + 1) / (of_those_texts[n] + 1) for n, term in enumerate(terms)
        )
        self._weights = [-math.log(share) for share in shares]

    def best_blocks(self, count: int) -> list[tuple[Section, int]]:
        """Chooses by which words a block has. Of equals, those of the server's best texts come first."""
        best = heapq.nlargest(count, self._blocks, lambda block: sum(self._weights[n] for n in block[2]))
        return [block[:2] for block in best]

    def score(self, section: Section, passage: str) -> WordScore:
        text, shares = fold(passage), {}
        length = max(len(text), _SHORTEST) / _USUAL_LENGTH
        damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length)
        for number, term in enumerate(self._terms):
            if forms := term.pattern.findall(text):
                is_exact = not term.has_forms or term.word in forms
                shares[number] = (1 if is_exact else _OTHER_FORM) * len(forms) / (len(forms) + damping)
        if not shares:
            return WordScore(0, 0)
        shares |= {number: max(shares.get(number, 0), _IN_TITLE) for number in self._named[section]}
        return WordScore(
            sum(self._weights[number] * share for number, share in shares.items()),
            sum(self._weights[number] for number in shares) / sum(self._weights),
        )


def marks_in(passage: str, terms: Sequence[Term]) -> list[Span]:
    """Returns where the question's words are. Marks that touch are one."""
    folded, marks = FoldedText(passage), list[Span]()
    telling = [term for term in terms if len(term.word) > 1] or terms
    for span in sorted(found.span() for term in telling for found in term.pattern.finditer(folded.text)):
        start, end = map(folded.original_position, span)
        if marks and start <= marks[-1][1]:
            marks[-1] = marks[-1][0], max(end, marks[-1][1])
        elif start < end:
            marks.append((start, end))
    return marks

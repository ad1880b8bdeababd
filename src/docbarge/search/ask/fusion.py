"""Putting passages in one order by words and meaning, and choosing among those that say the same."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from docbarge.model.passages import lists_pages
from docbarge.query.folding import fold
from docbarge.search.ask.meaning_ranking import MeaningRanking, Near
from docbarge.search.ask.texts import Section
from docbarge.search.ask.word_ranking import WordRanking

_OF_WHOLE_TEXT = 0.25  # the part of a passage's score for words that comes from its text's
_OF_MEANING = 0.5
_LIST_OF_PAGES, _QUOTED = 0.3, 0.8  # what is left of such a passage's score
_NOT_A_WORD = re.compile(r"[\W_]+")
_PIECE = 40  # letters
_MOSTLY = 0.6


@dataclass
class Scored:
    section: Section
    start: int  # in the section
    end: int
    score: float = 0

    @cached_property
    def text(self) -> str:
        return self.section.text[self.start : self.end]

    @cached_property
    def letters(self) -> str:
        """What is the same however a text is wrapped or quoted."""
        return _NOT_A_WORD.sub("", fold(self.text))

    @cached_property
    def is_quoted(self) -> bool:
        return any(start <= self.start < end for start, end in self.section.passages.quoted)


def section_of(near: Near) -> int:
    return bisect_right(near.document.section_starts, near.start)


def ranked(words: WordRanking, meaning: MeaningRanking, blocks: int, nearest: Sequence[Near]) -> list[Scored]:
    """Scores the passages of the best blocks, and the nearest ones."""
    spans = [
        (one, *span) for one, number in words.best_blocks(blocks) for span in one.passages.in_block(number)
    ]
    for near in nearest:
        if section := near.document.sections.get(section_of(near)):
            spans.append((section, near.start - section.start, near.end - section.start))
    passages = [Scored(*span) for span in dict.fromkeys(spans)]
    scores = [words.score(one.text) for one in passages]
    of_texts = [one.section.document.word_scores.get(one.section.number, 0) for one in passages]
    best, best_text = max([one.score for one in scores], default=0) or 1, max(of_texts, default=0) or 1
    for one, (score, coverage), of_text in zip(passages, scores, of_texts, strict=True):
        one.score = score and (1 - _OF_WHOLE_TEXT) * score / best + _OF_WHOLE_TEXT * of_text / best_text
        if meaning:
            near_score = meaning.at(one.section.document, one.section.start + (one.start + one.end) // 2)
            # Without a vector, a passage is taken to be as near as it has the question's words.
            near_score = one.score * coverage if near_score is None else max(near_score, 0)
            one.score += _OF_MEANING * (near_score - one.score)
        one.score *= _LIST_OF_PAGES if lists_pages(one.text) else _QUOTED if one.is_quoted else 1
    return sorted((one for one in passages if one.score > 0), key=lambda one: -one.score)


def without_repeats(passages: Sequence[Scored]) -> Iterator[Scored]:
    """Leaves out what a better passage has said. A draft that differs in one figure stays."""
    shown: list[Scored] = []
    for one in passages:
        if not any(_repeats(one, earlier) for earlier in shown):
            shown.append(one)
            yield one


def _repeats(one: Scored, earlier: Scored) -> bool:
    if one.section is earlier.section and earlier.start <= (one.start + one.end) // 2 < earlier.end:
        return True
    if not one.is_quoted:
        return one.letters in earlier.letters if len(one.letters) > _PIECE else one.letters == earlier.letters
    pieces = [one.letters[at : at + _PIECE] for at in range(0, len(one.letters), _PIECE)]
    return sum(piece in earlier.letters for piece in pieces) >= _MOSTLY * len(pieces)

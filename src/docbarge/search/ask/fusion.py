"""Putting passages in one order by words and meaning, and choosing among those that say the same."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from docbarge.formats.registry import PDF
from docbarge.model.passages import lists_pages
from docbarge.query.folding import fold
from docbarge.search.ask.meaning_ranking import MeaningRanking
from docbarge.search.ask.texts import Section
from docbarge.search.ask.word_ranking import WordRanking

_OF_WHOLE_TEXT = 0.25  # the part of a passage's score for words that comes from its text's
_OF_MEANING = 0.55
_LIST_OF_PAGES, _AFTER_PAGES, _QUOTED = 0.3, 0.6, 0.8  # what is left of such a passage's score
_NOT_A_WORD = re.compile(r"[\W_]+")
_PIECE = 20  # letters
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


def ranked(words: WordRanking, meaning: MeaningRanking, count: int) -> list[Scored]:
    """Scores the passages of the `count` best blocks by words, and of as many by meaning."""
    blocks = words.best_blocks(count)
    for document, position in meaning.nearest(count):
        if (section := document.sections.get(document.section_at(position))) and section.passages.blocks:
            blocks.append((section, section.passages.block_at(position - section.start)))
    passages = [
        Scored(one, *span) for one, number in dict.fromkeys(blocks) for span in one.passages.in_block(number)
    ]
    scores = [words.score(one.section, one.text) for one in passages]
    of_texts = [one.section.document.word_scores.get(one.section.number, 0) for one in passages]
    best, best_text = max([one.score for one in scores], default=0) or 1, max(of_texts, default=0) or 1
    for one, (score, coverage), of_text in zip(passages, scores, of_texts, strict=True):
        one.score = score and (1 - _OF_WHOLE_TEXT) * score / best + _OF_WHOLE_TEXT * of_text / best_text
        if meaning:
            near = meaning.score(
                one.section.document, one.section.start + one.start, one.section.start + one.end
            )
            # Without a vector, a passage is taken to be as near as it has the question's words.
            one.score += _OF_MEANING * ((one.score * coverage if near is None else max(near, 0)) - one.score)
        one.score *= _worth(one)
    return sorted((one for one in passages if one.score > 0), key=lambda one: -one.score)


def _worth(one: Scored) -> float:
    fields = one.section.document.fields
    if lists_pages(one.text):
        return _LIST_OF_PAGES
    # After its pages, a PDF's text has comments, but mostly phrases that a page break had split.
    if fields.get("type") == PDF and one.section.start + one.start >= fields.get("pages_end", math.inf):
        return _AFTER_PAGES
    return _QUOTED if one.is_quoted else 1


def without_repeats(passages: Sequence[Scored]) -> Iterator[Scored]:
    """Leaves out what a better passage has said. A draft that differs in one figure stays."""
    shown: list[Scored] = []
    for one in passages:
        if not any(_repeats(one, earlier) for earlier in shown):
            shown.append(one)
            yield one


def _repeats(one: Scored, earlier: Scored) -> bool:
    if one.is_quoted:
        return _is_mostly_in(one.letters, earlier.letters) or _is_mostly_in(earlier.letters, one.letters)
    return one.letters in earlier.letters if len(one.letters) > 2 * _PIECE else one.letters == earlier.letters


def _is_mostly_in(letters: str, others: str) -> bool:
    pieces = [letters[at : at + _PIECE] for at in range(0, len(letters) - _PIECE + 1, _PIECE)]
    return sum(piece in others for piece in pieces) >= max(1, _MOSTLY * len(pieces))

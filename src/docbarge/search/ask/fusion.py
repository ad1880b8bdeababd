"""Putting passages in one order by words and meaning, and choosing among those that say the same."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from docbarge.formats.registry import PDF
from docbarge.model.passages import lists_pages
from docbarge.model.records import MAIL_TYPES
from docbarge.query.folding import fold
from docbarge.search.ask.meaning_ranking import MeaningRanking
from docbarge.search.ask.texts import Section
from docbarge.search.ask.word_ranking import WordRanking
from docbarge.text import LINE_BREAK, UNSPACED

_OF_WHOLE_TEXT = 0.25  # the part of a passage's score for words that comes from its text's
_OF_MEANING = 0.55
_LIST_OF_PAGES, _AFTER_PAGES, _QUOTED = 0.3, 0.6, 0.8  # what is left of such a passage's score
_OF_QUOTE = 0.6  # the part of a quoted question's score that the reply below it gets
_WORD = re.compile(rf"[{UNSPACED}]|-?\d+(?:[.,:]\d+)*|[^\W\d_{UNSPACED}]+")
_ABOUT_QUOTE = re.compile(
    r"[> ]*(?:-{3}|[^\W\d]{2,10} ?: |.{0,200}(?:wrote|schrieb.{0,100}|écrit ?|escribió):$)"
)
_REPLYS_SUBJECT = re.compile(r"(?i)(?:subject: )?(?:re|aw|fwd?|wg|sv|tr) ?: ")
_SHORTEST_PART = 40  # letters. A shorter passage is a repeat only of an equal one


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
    def own_text(self) -> str:
        """Its text without what a mail program adds: the headers of a quoted mail, and a reply's subject."""
        if self.section.document.fields.get("type") not in MAIL_TYPES:
            return self.text
        added = _ABOUT_QUOTE if self.is_quoted else _REPLYS_SUBJECT
        return LINE_BREAK.join(line for line in self.text.split(LINE_BREAK) if not added.match(line))

    @cached_property
    def words(self) -> list[str]:
        return _WORD.findall(fold(self.own_text))

    @cached_property
    def letters(self) -> str:
        """What is the same however a text is wrapped or quoted."""
        return "".join(self.words)

    @cached_property
    def is_quoted(self) -> bool:
        return any(start <= self.start < end for start, end in self.section.passages.quoted)


def ranked(words: WordRanking, meaning: MeaningRanking, count: int) -> list[Scored]:
    """Scores the passages of the `count` best blocks by words, and of as many by meaning."""
    blocks = words.best_blocks(count)
    for document, position in meaning.nearest(count):
        if (section := document.sections.get(document.section_at(position))) and section.passages.blocks:
            blocks.append((section, section.passages.block_at(position - section.start)))
    # The reply below a quoted question need have none of its words.
    blocks += [(one, n + 1) for one, n in blocks if one.passages.quoted and n + 1 < len(one.passages.blocks)]
    passages = [
        Scored(one, *span) for one, number in dict.fromkeys(blocks) for span in one.passages.in_block(number)
    ]
    scores = [words.score(one.section, one.own_text) for one in passages]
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
    quotes = {(one.section, one.end): one.score for one in passages if one.is_quoted}
    for one in (one for one in passages if quotes and not one.is_quoted):
        above = quotes.get((one.section, one.start - len(LINE_BREAK)), 0)
        one.score = max(one.score, _OF_QUOTE * above)
    return sorted((one for one in passages if one.score > 0), key=lambda one: -one.score)


def _worth(one: Scored) -> float:
    fields = one.section.document.fields
    if lists_pages(one.text, len(fields.get("page_starts", ()))):
        return _LIST_OF_PAGES
    # After its pages, a PDF's text has comments, but mostly phrases that a page break had split.
    if fields.get("type") == PDF and one.section.start + one.start >= fields.get("pages_end", math.inf):
        return _AFTER_PAGES
    return _QUOTED if one.is_quoted else 1


def without_repeats(passages: Sequence[Scored], size: int) -> tuple[list[Scored], int]:
    """Returns the best passages that no better one has said, and how many were passed over.

    A draft that differs in one figure stays, and so does a quote that has a new word.
    """
    shown: list[Scored] = []
    for passed, one in enumerate(passages):
        if len(shown) == size:
            return shown, passed - size
        if not _repeats(one, shown):
            shown.append(one)
    return shown, len(passages) - len(shown)


def _repeats(one: Scored, shown: list[Scored]) -> bool:
    if one.is_quoted:
        return not set(one.words).difference(*(earlier.words for earlier in shown))
    is_long = len(one.letters) >= _SHORTEST_PART
    return any(one.letters in other.letters if is_long else one.letters == other.letters for other in shown)

"""Cutting a text into passages, the stretches that a question is answered with.

A passage lies on one page, and has no running header or footer. Vectors are stored with their spans, so a
change here needs a new version of the enricher `meaning`.
"""

import math
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise, takewhile
from operator import itemgetter

from docbarge.model.records import MAIL_TYPES
from docbarge.text import LINE_BREAK

Span = tuple[int, int]

_SIZE = 1200  # the usual most, in characters of English
_BLOCK, _PART = 4 * _SIZE, _SIZE // 3
_EDGE_LINES = 2  # a header or a footer has at most so many
_LONGEST_HEADER = 150
_NEARBY = 4  # pages
_NUMBER = re.compile(r"(?<![\w.,])[0-9]{1,5}(?![.,]?\w)")
_SHEETS = re.compile("spreadsheet|excel|numbers")
# Where to cut, the best first: after a sentence that ends its line, after any sentence, a line or a word.
_GAPS = [re.compile(f".*{gap}", re.DOTALL) for gap in (r"[.!?。।]  ", r"(?:[.!?।] |[。！？])", "  ", " ")]
_LINE_WITH_PAGE = re.compile(r"[^\W\d].*?[ .…·](\d{1,4})")
_LEADER = re.compile(r"(?:[.·] ?){5} ?[\divx]|…+ ?\d")
_INDEX_LINE = re.compile(r".{2,80}, \d{1,4}(?:(?:, |[-–])\d{1,4})*,?")
_QUOTED_LINES = re.compile(r"(?:^|(?<=  ))>(?:[^ ]| (?! )|  >)*")
# The headers that a mail program writes above an earlier message, in English, German, French and Spanish.
_EARLIER_MESSAGE = re.compile(
    r"  (?:-{3,} ?(?:Original|Urspr|Message d|Mensaje orig)"
    r"|(?:From|Von|De) ?: .{1,200}?  (?:Sent|Gesendet|Envoyé|Enviado(?: el)?) ?: "
    r"|(?:On|Am|Le|El) .{10,200}?(?:wrote|schrieb.{0,100}?|a écrit ?|escribió):)"
)


class Passages:
    """The passages of one text. They are cut one block at a time, since a question needs only a few.

    A block is a page, or a part of a long one. In a mail, quoted text has blocks of its own.
    """

    def __init__(self, text: str, page_starts: Sequence[int] = (), type: str = "") -> None:
        self._text, self._page_starts = text, page_starts
        self._may_have_headers = bool(page_starts) and not _SHEETS.search(type)
        self.quoted = quoted_spans(text) if type in MAIL_TYPES else []
        edges = {*page_starts, *(edge for span in self.quoted for edge in span)}
        pages = pairwise([0, *sorted(edge for edge in edges if 0 < edge < len(text)), len(text)])
        self.blocks = [
            block
            for start, end in pages
            for block in (_cut(text, start, end, _BLOCK) if end - start > _BLOCK else [(start, end)])
        ]
        self._at_edges: dict[int, set[str]] = {}

    def __iter__(self) -> Iterator[Span]:
        return (span for number in range(len(self.blocks)) for span in self.in_block(number))

    def in_block(self, number: int) -> Iterator[Span]:
        start, end = self.blocks[number]
        if self._may_have_headers:
            end -= len(LINE_BREAK) * self._text.endswith(LINE_BREAK, start, end)
            top, bottom = (self._running_length(number, lines) for lines in self._edges_of(number))
            start, end = start + top, end - bottom
        return _cut(self._text, start, end, _SIZE)

    def parts_of(self, passage: Span) -> Iterator[Span]:
        """Cuts a passage into parts of a few sentences, each of which gets a vector."""
        return _cut(self._text, *passage, _PART)

    def block_at(self, position: int) -> int:
        return max(0, bisect_right(self.blocks, position, key=itemgetter(0)) - 1)

    def _running_length(self, number: int, lines: list[str]) -> int:
        """Measures those of the lines that nearby pages repeat. The first page keeps them, as its title."""

        def repeats(forms: set[str], blocks: range) -> int:
            return sum(bool(forms & self._repeatable(one)) for one in blocks if 0 <= one < len(self.blocks))

        def is_running(line: str) -> bool:
            earlier = repeats(forms := self._forms(line, number), range(number - _NEARBY, number))
            return earlier > 1 or bool(earlier and repeats(forms, range(number + 1, number + 1 + _NEARBY)))

        return sum(len(line) + len(LINE_BREAK) for line in takewhile(is_running, lines))

    def _edges_of(self, number: int) -> tuple[list[str], list[str]]:
        """Returns the lines that could be a header, and from the end those that could be a footer."""
        lines = self._text[slice(*self.blocks[number])].removesuffix(LINE_BREAK).split(LINE_BREAK)
        ends = lines[: len(lines) // 2], lines[: len(lines) // 2 : -1]  # the middle line is neither
        top, bottom = (list(takewhile(_is_short, some[:_EDGE_LINES])) for some in ends)
        return top, bottom

    def _repeatable(self, number: int) -> set[str]:
        if number not in self._at_edges:
            lines = chain(*self._edges_of(number))
            self._at_edges[number] = {form for line in lines for form in self._forms(line, number)}
        return self._at_edges[number]

    def _forms(self, line: str, number: int) -> set[str]:
        """Returns a line, also with each possible page number replaced by its distance from the page's."""
        page = bisect_right(self._page_starts, self.blocks[number][0])
        numbers = (one for one in _NUMBER.finditer(line) if int(one[0]) <= len(self._page_starts))
        return {line, *(f"{line[: one.start()]}\0{int(one[0]) - page}{line[one.end() :]}" for one in numbers)}


def quoted_spans(mail: str) -> list[Span]:
    """Returns the parts of a mail's text that repeat an earlier message."""
    if marked := [found.span() for found in _QUOTED_LINES.finditer(mail)]:
        return marked
    return [(found.start(), len(mail))] if (found := _EARLIER_MESSAGE.search(mail)) else []


def lists_pages(passage: str, page_count: int) -> bool:
    """Whether a passage is part of a table of contents or of an index, which only points to an answer."""
    if len(_LEADER.findall(passage)) >= 3:
        return True
    lines = passage.split(LINE_BREAK)
    if (enough := max(5, len(lines) * 0.6)) > sum(
        line[-1:].isdigit() for line in lines
    ) or page_count < enough:
        return False
    if sum(bool(_INDEX_LINE.fullmatch(line)) for line in lines) >= enough:
        return True
    found = (_LINE_WITH_PAGE.fullmatch(line.lstrip("0123456789. ")) for line in lines if len(line) < 200)
    pages = [int(one[1]) for one in found if one]
    return len(pages) >= enough and pages == sorted(pages) and pages[0] < pages[-1] <= page_count


def _is_short(line: str) -> bool:
    return len(line) <= _LONGEST_HEADER


def _cut(text: str, start: int, end: int, most: int) -> Iterator[Span]:
    """Cuts a stretch into pieces of about equal size. A character of several bytes counts for more."""
    if (whole := text[start:end]) and not whole.isspace():
        start, end = start + len(whole) - len(whole.lstrip()), start + len(whole.rstrip())
        most = most * 2 * len(whole) // (len(whole) + len(whole.encode(errors="replace")))
        while (left := end - start) > most:
            size = left // math.ceil(left / most)
            gaps = (gap.match(text, start + size * 2 // 3, start + size * 7 // 6) for gap in _GAPS)
            cut = found.end() if (found := next(filter(None, gaps), None)) else start + size
            yield start, start + len(text[start:cut].rstrip())
            start = cut + (text[cut] == " ")
        yield start, end

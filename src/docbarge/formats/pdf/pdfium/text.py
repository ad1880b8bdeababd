"""Reads a page's text with PDFium, and corrects it by the glyphs' positions wherever it looks wrong.

Positions are slow to read, so each correction first looks for its signs in the text.
"""

import ctypes
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

import pypdfium2.raw as api

from docbarge.formats.pdf.language import could_be_words, looks_like_words
from docbarge.formats.pdf.lines import RIGHT_TO_LEFT, lines_of, without_letter_spacing
from docbarge.formats.pdf.pdfium.glyphs import Span, glyphs_in, take_spans
from docbarge.formats.pdf.pdfium.page import Drawing
from docbarge.formats.pdf.pdfium.strings import buffer_for, decode
from docbarge.formats.pdf.repair import HYPHEN_MARK, unusual_characters

_SAME_PLACE = 1.5  # points
_MIN_LINE = 4
_MAX_SURE_SPACING = 0.9  # ems between letters; beyond it they may be the cells of a table
_MAX_SPACING = 2.0
_MIN_SURE_WORD = 6  # letters; fewer may be words of one letter each
_MIN_DROP_CAP = 12  # points
_DROP_CAP_HEIGHT = 1.1  # in ems of the text beside it, whose own capitals have about 0.7

# Scripts whose glyphs are not drawn one to a character in reading order: those that run from right to left,
# and those of India and South-East Asia.
_SHAPED = re.compile(f"[{RIGHT_TO_LEFT}\u0900-\u109f\u1780-\u17ff]")
_CJK = re.compile("[\u3040-\ud7a3]")
# Turns each letter into L and each digit into 0. What is not Latin-1 has become a question mark.
_SHAPES = (
    re.sub(r"\d", "0", re.sub(r"[^\W\d_]|\?", "L", "".join(map(chr, range(256)))))
    .replace("\r", " ")
    .encode("latin-1")
)
_SINGLE_LETTERS = b" L L "
_YEAR_AND_DIGITS = re.compile(r" ([12]\d{3})\d{1,3}\b")
_SPACED_RUN = re.compile(r"(?<!\S)(?:\w\w? ){3,}\w\w?\b")
_CLOSED_UP_WORD = re.compile(r"[^\W\d_]{3,}")
_TWO_WORDS = re.compile(r"[^\W\d_]\S* \w")
_LONE_CAPITAL = re.compile('\n["“‘«]?[A-Z\xc0-\xde\u0100-\u017e\u0386-\u03a9\u0400-\u042f][ \r]')


@dataclass(slots=True)
class _Line:
    text: str
    start: int  # in PDFium's text, which counts UTF-16 units

    @property
    def end(self) -> int:
        return self.start + _units(self.text)


def text_of(page: Any, text_page: Any) -> str:
    """Returns the page's lines in reading order, each but the last ending in LF."""
    text = _text(text_page)
    if not _SHAPED.search(unusual := unusual_characters(text)):
        return "\n".join(_plain_lines(text_page, text, bool(_CJK.search(unusual))))
    # The lines are built anew, so the repairs of the other lines follow them, as other readings.
    known = set(text.split("\r\n"))
    repaired = [
        line
        for line in _plain_lines(text_page, text, False)
        if line not in known and not _SHAPED.search(line)
    ]
    return "\n".join([*_shaped_lines(page, text_page, text), *filter(None, repaired)])


def _plain_lines(text_page: Any, text: str, has_cjk: bool) -> list[str]:
    shapes = _shapes(text)
    has_spacing, has_long_numbers = _SINGLE_LETTERS in shapes, b" 00000" in shapes
    has_capitals = _LONE_CAPITAL.search(f"\n{text}\r")
    texts = text.split("\r\n")
    if not (has_spacing or has_long_numbers or has_capitals or has_cjk or _has_repeats(texts)):
        return texts
    lines = _without_overprint(text_page, _lines(text))
    other_readings: list[str] = []
    if has_cjk:
        lines = _columns_from_the_right(text_page, lines)
    if has_long_numbers:
        other_readings += _years_before_notes(text_page, lines)
    if has_spacing:
        for line in lines:
            if _SINGLE_LETTERS in _shapes(line.text) and not (
                _CJK.search(line.text) or _SHAPED.search(line.text)
            ):
                line.text = _without_spacing(text_page, line, other_readings)
    if has_capitals:
        _join_drop_caps(text_page, lines)
    return [*(line.text for line in lines), *dict.fromkeys(other_readings)]


def _shapes(text: str) -> bytes:
    return f"{text} ".encode("latin-1", "replace").translate(_SHAPES)


def _has_repeats(lines: list[str]) -> bool:
    long = [line for line in lines if len(line) >= _MIN_LINE]
    return len(set(long)) < len(long)


def _text(text_page: Any) -> str:
    count = api.FPDFText_CountChars(text_page)
    if count <= 0:
        return ""
    buffer = buffer_for(2 * count + 1)  # a character may take two units
    return decode(buffer, max(0, api.FPDFText_GetText(text_page, 0, count, buffer) - 1))


def _lines(text: str) -> list[_Line]:
    texts = text.split("\r\n")
    lengths = map(len if _units(text) == len(text) else _units, texts)
    return list(map(_Line, texts, accumulate(lengths, lambda start, length: start + length + 2, initial=0)))


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _index(text_page: Any, offset: int) -> int:
    return int(api.FPDFText_GetCharIndexFromTextIndex(text_page, offset))


def _indices(text_page: Any, start: int, end: int) -> range:
    first = _index(text_page, start)
    return range(first, _index(text_page, end - 1) + 1) if first >= 0 else range(0)


def _origin(text_page: Any, offset: int) -> complex:
    x, y = ctypes.c_double(math.nan), ctypes.c_double(math.nan)
    api.FPDFText_GetCharOrigin(text_page, _index(text_page, offset), x, y)
    return complex(x.value, y.value)


def _without_overprint(text_page: Any, lines: list[_Line]) -> list[_Line]:
    """Drops each line that is drawn on top of an identical one.

    PDFium does this itself only when little was drawn between the two.
    """
    if not _has_repeats([line.text for line in lines]):
        return lines
    firsts: dict[str, _Line] = {}
    return [
        line
        for line in lines
        if (first := firsts.setdefault(line.text, line)) is line
        or len(line.text) < _MIN_LINE
        or not abs(_origin(text_page, first.start) - _origin(text_page, line.start)) < _SAME_PLACE
    ]


def _shaped_lines(page: Any, text_page: Any, text: str) -> Iterator[str]:
    if spans := take_spans(Drawing.of(page).texts):
        yield from _lines_with_spans(page, spans)
        return
    lines = _without_overprint(text_page, _lines(text))
    # PDFium may start a new line at each raised or lowered glyph, so neighbouring lines are built together.
    for is_shaped, group in groupby(
        lines, lambda line: len(line.text) < _MIN_LINE or bool(_SHAPED.search(line.text))
    ):
        if is_shaped:
            ranges = (_indices(text_page, line.start, line.end) for line in group)
            yield from lines_of(glyph for indices in ranges for glyph in glyphs_in(text_page, indices, {}))
        else:
            yield from (line.text for line in group)


def _lines_with_spans(page: Any, spans: dict[int, Span]) -> list[str]:
    text_page = api.FPDFText_LoadPage(page)
    try:
        return lines_of(glyphs_in(text_page, range(max(0, api.FPDFText_CountChars(text_page))), spans))
    finally:
        api.FPDFText_ClosePage(text_page)


def _columns_from_the_right(text_page: Any, lines: list[_Line]) -> list[_Line]:
    """Orders vertical lines. PDFium takes those that start at the same height from left to right."""
    ordered: list[_Line] = []
    place, last = 0, None
    for line in lines:
        top = _origin(text_page, line.start)
        step = _origin(text_page, line.end - 1) - top
        is_next_column = (
            last is not None and top.real > last.real and abs(top.imag - last.imag) < top.real - last.real
        )
        is_vertical = abs(step.real) < -step.imag / 2 if len(line.text) > 1 else is_next_column
        if not (is_vertical and is_next_column):
            place = len(ordered)
        ordered.insert(place, line)
        last = top if is_vertical else None
    return ordered


def _without_spacing(text_page: Any, line: _Line, other_readings: list[str]) -> str:
    """Returns a line without the spaces between the letters of its words.

    Letters that only may be a word stay apart, and the word is added to `other_readings`.
    """

    def closed_up(text: str, start: int) -> str:
        start = line.start + _units(line.text[:start])
        glyphs = glyphs_in(text_page, _indices(text_page, start, start + _units(text)), {})
        words, spacing = without_letter_spacing(glyphs)
        if spacing > _MAX_SPACING or words.count(" ") >= text.count(" "):
            return text
        new = [word for word in _CLOSED_UP_WORD.findall(words) if word not in text and could_be_words(word)]
        is_long = any(len(word) >= _MIN_SURE_WORD for word in new)
        if (is_long or text == line.text) and spacing <= _MAX_SURE_SPACING and looks_like_words(words):
            return words
        if new and (is_long or words.isupper() or looks_like_words(words)):
            other_readings.append(words)
        return text

    text = line.text
    is_spaced = 4 * text.count(" ") > len(text) and 3 * sum(map(str.isalpha, text)) > len(text)
    if is_spaced and (whole := closed_up(text, 0)) != text:
        return whole
    return _SPACED_RUN.sub(lambda run: closed_up(run[0], run.start()), text)


def _years_before_notes(text_page: Any, lines: list[_Line]) -> Iterator[str]:
    """Yields each year that runs into the raised number of a footnote."""
    for line in lines:
        for found in _YEAR_AND_DIGITS.finditer(line.text):
            note = line.start + _units(line.text[: found.end(1)])
            step = _origin(text_page, note) - _origin(text_page, note - 1)
            if _SAME_PLACE < step.imag < 2 * step.real:
                yield found[1]


def _join_drop_caps(text_page: Any, lines: list[_Line]) -> None:
    """Moves each large initial to the line that starts beside its top. It may still be a word, like A."""
    for line in lines:
        if not (initial := _LONE_CAPITAL.match(f"\n{line.text}\r")):
            continue
        capital, box = initial[0].strip(), [ctypes.c_double() for _ in range(4)]
        if not capital.isupper():
            continue
        api.FPDFText_GetCharBox(text_page, _index(text_page, line.start + len(capital) - 1), *box)
        _, right, bottom, top = (side.value for side in box)
        if top - bottom < _MIN_DROP_CAP:
            continue
        rest = _Line(line.text[len(capital) + 1 :], line.start + len(capital) + 1)
        beside = []
        for other in (rest if one is line else one for one in lines):
            at = _origin(text_page, other.start) if other.text[:1].isalpha() else complex(math.nan)
            if 0 < at.real - right + 1 < top - bottom and bottom - 1 < at.imag < top:
                beside.append((at.imag, other))
        first = max(beside, key=lambda found: found[0], default=(0, None))[1]
        # Before a word with a capital of its own, the letter is a label, as in a glossary.
        if not (first and _TWO_WORDS.match(first.text)) or (
            first.text[0].isupper() and first.text[1].islower()
        ):
            continue
        glyphs = glyphs_in(text_page, _indices(text_page, first.start, first.start + 1), {})
        if glyphs and top - bottom > _DROP_CAP_HEIGHT * glyphs[0].size:
            first.text = capital + HYPHEN_MARK + first.text
            line.text = rest.text

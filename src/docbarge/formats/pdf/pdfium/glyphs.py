"""Reads the position of each glyph with PDFium."""

import codecs
import ctypes
import math
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import chain, repeat
from typing import Any, NamedTuple

import pypdfium2.raw as api

from docbarge.formats.pdf.lines import Glyph
from docbarge.formats.pdf.pdfium.addresses import by_address, unconverted

_LINE_END_HYPHEN = 2
_SPACE = 32
_BATCH = 256  # characters

# PDFium writes the positions of a batch of characters here. The pointers are made once, as that is slow.
_XS, _YS, _BOXES = (
    (ctypes.c_double * _BATCH)(),
    (ctypes.c_double * _BATCH)(),
    (ctypes.c_float * (4 * _BATCH))(),
)
_TO_XS, _TO_YS, _TO_BOXES = (
    [ctypes.byref(values, place * ctypes.sizeof(values) // _BATCH) for place in range(_BATCH)]
    for values in (_XS, _YS, _BOXES)
)

_code_of = unconverted(api.FPDFText_GetUnicode)
_object_of = unconverted(api.FPDFText_GetTextObject)
_get_box = unconverted(api.FPDFText_GetLooseCharBox)
_get_origin = unconverted(api.FPDFText_GetCharOrigin)
_get_matrix = unconverted(api.FPDFText_GetMatrix)
_font_size = unconverted(api.FPDFText_GetFontSize)
_count_marks = by_address(api.FPDFPageObj_CountMarks)
_get_mark = by_address(api.FPDFPageObj_GetMark)
_remove_mark = by_address(api.FPDFPageObj_RemoveMark)
_get_parameter = by_address(api.FPDFPageObjMark_GetParamBlobValue)


class Span(NamedTuple):
    """A stretch of glyphs for which the file gives the real text, as for a reordered Hindi syllable."""

    key: int
    text: str


def take_spans(text_objects: Iterable[int]) -> dict[int, Span]:
    """Returns the span of each text object that is in one, by address, and hides the spans from PDFium.

    PDFium would place a span by its first glyph alone, and so see gaps inside words.
    """
    texts: dict[int, str] = {}
    spans, marks = dict[int, Span](), []
    for item in text_objects:
        for place in range(_count_marks(item)):
            if (mark := _get_mark(item, place)) not in texts:
                texts[mark] = _actual_text(mark)
            if texts[mark]:
                spans.setdefault(item, Span(mark, texts[mark]))
                marks.append((item, mark))
    for item, mark in marks:
        _remove_mark(item, mark)
    return spans


def _actual_text(mark: int) -> str:
    size = ctypes.c_ulong()
    if not _get_parameter(mark, b"ActualText", None, 0, ctypes.byref(size)):
        return ""
    buffer = (ctypes.c_ubyte * size.value)()
    _get_parameter(mark, b"ActualText", buffer, size.value, ctypes.byref(size))
    is_wide = bytes(buffer).startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF16_LE))
    return bytes(buffer).decode("utf-16" if is_wide else "latin-1", "replace")


def glyphs_in(text_page: Any, indices: range, spans: dict[int, Span]) -> list[Glyph]:
    """Returns the glyphs of these characters, in PDFium's order."""
    glyphs: dict[object, Glyph] = {}
    ligatures = []
    before: Glyph | None = None
    is_spaced = False
    current = span = None
    turn, size = complex(1), 1.0
    batches = (
        _characters(text_page, indices[start : start + _BATCH]) for start in range(0, len(indices), _BATCH)
    )
    for index, code, item, x, y, left, top, right, bottom in chain.from_iterable(batches):
        if not item or (code == _SPACE and right <= left):  # PDFium has added it
            is_spaced = is_spaced or code == _SPACE
            continue
        if item != current:
            current, span = item, spans.get(item)
            turn, size = _turn_and_size(text_page, index)
        if turn != 1:
            origin = complex(x, y) * turn
            x, y = origin.real, origin.imag
            right = max((complex(a, b) * turn).real for a in (left, right) for b in (top, bottom))
        key = span or (x, y, right, item)
        text = span.text if span else _character(code)
        if (glyph := glyphs.get(key)) is None:
            glyph = glyphs[key] = Glyph(text, x, right, y, size)
            if is_spaced and before and (before.text + text).isascii():  # only there does PDFium judge well
                glyph.spaced_from = before
        elif not span:
            glyph.text += text
            ligatures.append(key)
        elif right - x > size / 10:  # a dot or a mark has no width, and may lie outside its letter
            if glyph.right - glyph.left <= size / 10:
                glyph.left, glyph.right, glyph.baseline = x, right, y
            glyph.left, glyph.right = min(glyph.left, x), max(glyph.right, right)
        before, is_spaced = glyph, False
    for key in set(ligatures):
        glyphs[key].text = _in_reading_order(glyphs[key].text)
    return list(glyphs.values())


def _characters(text_page: Any, indices: range) -> Iterator[tuple[Any, ...]]:
    """Yields each character's index, code, text object, origin (x, y) and box (left, top, right, bottom)."""
    page = repeat(text_page)
    # `sum` only makes the calls, which fill the arrays. It is quicker than a loop.
    sum(map(_get_origin, page, indices, _TO_XS, _TO_YS))
    sum(map(_get_box, page, indices, _TO_BOXES))
    sides = iter(_BOXES[: 4 * len(indices)])
    columns = (
        map(_code_of, page, indices),
        map(_object_of, page, indices),
        _XS[: len(indices)],
        _YS[: len(indices)],
    )
    return zip(indices, *columns, sides, sides, sides, sides, strict=True)


def origin_of(text_page: Any, index: int) -> complex:
    """Returns where a character stands, or NaN if there is none."""
    is_found = _get_origin(text_page, index, _XS, _YS)
    return complex(_XS[0], _YS[0]) if is_found else complex(math.nan, math.nan)


def _turn_and_size(text_page: Any, index: int) -> tuple[complex, float]:
    """Returns the factor that makes a character's line level, and the size of its font on the page."""
    _get_matrix(text_page, index, ctypes.byref(matrix := api.FS_MATRIX()))
    along = complex(matrix.a, matrix.b) or 1
    return abs(along) / along, abs(along * _font_size(text_page, index)) or 1


@lru_cache(4096)
def _character(code: int) -> str:
    return "-" if code == _LINE_END_HYPHEN else chr(min(code, 0x10FFFF))


def _in_reading_order(text: str) -> str:
    """Orders the characters of one glyph.

    PDFium reverses right-to-left text letter by letter, which is wrong inside a ligature such as lam-alef.
    But it spells a ligature that has a character of its own correctly.
    """
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if not any(unicodedata.bidirectional(character) in ("R", "AL") for character in text):
        return text
    letters = "".join(character for character in text if not unicodedata.combining(character))
    marks = "".join(filter(unicodedata.combining, text))
    is_right = letters in _arabic_ligatures() and letters[::-1] not in _arabic_ligatures()
    return (letters if is_right else letters[::-1]) + marks


@cache
def _arabic_ligatures() -> frozenset[str]:
    return frozenset(unicodedata.normalize("NFKC", chr(code)) for code in range(0xFC00, 0xFEFD))

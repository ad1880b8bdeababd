"""Reads the position of each glyph with PDFium."""

import codecs
import ctypes
import unicodedata
from array import array
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import count, repeat
from typing import Any, NamedTuple

import pypdfium2.raw as api

from docbarge.formats.pdf.lines import Glyph
from docbarge.formats.pdf.pdfium.addresses import address_of, by_address

_LINE_END_HYPHEN = 2
_SPACE = 32


_code_of = by_address(api.FPDFText_GetUnicode)
_object_of = by_address(api.FPDFText_GetTextObject)
_get_box = by_address(api.FPDFText_GetLooseCharBox)
_get_origin = by_address(api.FPDFText_GetCharOrigin)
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
    frames: dict[int, tuple[complex, float]] = {}
    matrix, ligatures = api.FS_MATRIX(), []
    before: Glyph | None = None
    is_spaced = False
    for index, code, item, x, y, left, top, right, bottom in _characters(text_page, indices):
        if not item or (code == _SPACE and right <= left):  # PDFium has added it
            is_spaced = is_spaced or code == _SPACE
            continue
        if item not in frames:
            api.FPDFText_GetMatrix(text_page, index, matrix)
            along = complex(matrix.a, matrix.b) or 1
            frames[item] = abs(along) / along, abs(along * api.FPDFText_GetFontSize(text_page, index)) or 1
        turn, size = frames[item]
        if turn != 1:
            origin = complex(x, y) * turn
            x, y, right = (
                origin.real,
                origin.imag,
                max((complex(a, b) * turn).real for a in (left, right) for b in (top, bottom)),
            )
        span = spans.get(item)
        key = span or (x, y, right, item)
        text = span.text if span else "-" if code == _LINE_END_HYPHEN else chr(min(code, 0x10FFFF))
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
    page = repeat(address_of(text_page))
    xs, ys, boxes = (
        array(kind, bytes(size * len(indices))) for kind, size in (("d", 8), ("d", 8), ("f", 16))
    )
    # `sum` only makes the calls, which fill the arrays. It is quicker than a loop.
    sum(map(_get_origin, page, indices, count(xs.buffer_info()[0], 8), count(ys.buffer_info()[0], 8)))
    sum(map(_get_box, page, indices, count(boxes.buffer_info()[0], 16)))
    columns = [map(_code_of, page, indices), map(_object_of, page, indices), xs, ys]
    return zip(indices, *columns, *(boxes[side::4] for side in range(4)), strict=True)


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

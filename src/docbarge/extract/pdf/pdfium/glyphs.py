"""The characters that a page draws."""

import ctypes
import math
from typing import Any

import pypdfium2.raw as api

from docbarge.extract.pdf.pdfium.strings import decode

_SAME_PLACE = 1.5  # points
_MIN_LINE = 4
_SPACES = tuple(b" \r\n")


def glyphs_of(text_page: Any) -> str:
    count = api.FPDFText_CountChars(text_page)
    if count <= 0:
        return ""
    buffer = (ctypes.c_ushort * (2 * count + 1))()  # a character may take two units
    length = api.FPDFText_GetText(text_page, 0, count, buffer)
    lines = decode(buffer, max(0, length - 1)).split("\r\n")
    if len(set(lines)) < len(lines):
        lines = _without_overprint(text_page, lines)
    return "\n".join(lines)


def is_unmapped(text_page: Any) -> bool:
    """Is the middle of the page set in fonts that do not say which characters they draw?"""
    count = api.FPDFText_CountChars(text_page)
    sample = range(count // 4, count * 3 // 4, count // 16 + 1)
    return bool(sample) and all(
        api.FPDFText_HasUnicodeMapError(text_page, index)
        or api.FPDFText_GetUnicode(text_page, index) in _SPACES
        for index in sample
    )


def _without_overprint(text_page: Any, lines: list[str]) -> list[str]:
    """Drop a line that is drawn over its twin. PDFium does so only when little was drawn in between."""
    kept = []
    first_offsets: dict[str, int] = {}
    offset = 0
    for line in lines:
        first = first_offsets.setdefault(line, offset)
        if first == offset or len(line) < _MIN_LINE or not _coincide(text_page, first, offset):
            kept.append(line)
        offset += len(line) + 2
    return kept


def _coincide(text_page: Any, one: int, other: int) -> bool:
    return abs(_origin(text_page, one) - _origin(text_page, other)) < _SAME_PLACE


def _origin(text_page: Any, offset: int) -> complex:
    x, y = ctypes.c_double(math.nan), ctypes.c_double(math.nan)
    api.FPDFText_GetCharOrigin(text_page, api.FPDFText_GetCharIndexFromTextIndex(text_page, offset), x, y)
    return complex(x.value, y.value)

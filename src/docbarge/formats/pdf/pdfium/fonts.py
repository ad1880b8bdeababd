"""Stops PDFium from using the host's fonts, which would affect the extracted text.

When a PDF does not embed a font, PDFium measures the text in a substitute font from the host, and drops text
that has no size. The same file would then give different words on different hosts, and would lose Chinese,
Japanese and Korean on most servers. This module limits PDFium to its built-in fonts and, for those scripts, a
font of plain squares.
"""

import ctypes
import struct
from functools import cache
from typing import Any

import pypdfium2.raw as api

_CJK = (
    api.FXFONT_SHIFTJIS_CHARSET,
    api.FXFONT_HANGEUL_CHARSET,
    api.FXFONT_GB2312_CHARSET,
    api.FXFONT_CHINESEBIG5_CHARSET,
)


def _square_font() -> bytes:
    """Builds a minimal TrueType font that maps every character to the same square glyph."""
    em = 1000
    box = struct.pack(">4h", 0, 0, em, em)
    outline = struct.pack(">2H4B8h", 3, 0, 1, 1, 1, 1, 0, 0, em, 0, 0, em, 0, -em)
    glyph = struct.pack(">h", 1) + box + outline
    tables = {
        b"cmap": struct.pack(">4HI2H6I", 0, 1, 3, 10, 12, 13, 0, 28, 0, 1, 0, 0x10FFFF, 1),
        b"glyf": glyph * 2,  # the first glyph is the one for missing characters
        b"head": struct.pack(">4I2H16x", 0x10000, 0, 0, 0x5F0F3CF5, 0, em) + box + bytes(10),
        b"hhea": struct.pack(">I3hH22xH", 0x10000, em, 0, 0, em, 1),
        b"hmtx": struct.pack(">H2h", em, 0, 0),
        b"loca": struct.pack(">3H", 0, len(glyph) // 2, len(glyph)),
        b"maxp": struct.pack(">I3H22x", 0x10000, 2, 4, 1),
    }
    directory, body = struct.pack(">IH6x", 0x10000, len(tables)), b""
    for tag, table in tables.items():
        directory += struct.pack(">4s4x2I", tag, 12 + 16 * len(tables) + len(body), len(table))
        body += table + bytes(-len(table) % 4)
    return directory + body


_FONT = _square_font()


def _map_font(_info: Any, _weight: int, _italic: int, charset: int, *_: Any) -> int | None:
    """PDFium's font lookup. Returns the character set as the font's handle for CJK, and otherwise None."""
    return charset if charset in _CJK else None


def _get_font_data(_info: Any, _font: int, table: int, buffer: Any, size: int) -> int:
    if table:  # 0 asks for the whole file
        return 0
    if size >= len(_FONT):
        ctypes.memmove(buffer, _FONT, len(_FONT))
    return len(_FONT)


@cache  # PDFium keeps a pointer to the result, for the life of the process
def replace_host_fonts() -> Any:
    info = api.FPDF_SYSFONTINFO(version=1)
    info.MapFont = type(info.MapFont)(_map_font)
    info.GetFontData = type(info.GetFontData)(_get_font_data)
    api.FPDF_SetSystemFontInfo(info)
    return info

"""Reads what is drawn on a page with PDFium: its text, and the size and resolution of its images."""

import ctypes
import math
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as api

from docbarge.formats.pdf.classify import PageLayout, body_of
from docbarge.formats.pdf.pdfium.strings import decode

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
    """Returns whether the text in the middle of the page uses fonts that do not map glyphs to characters."""
    count = api.FPDFText_CountChars(text_page)
    sample = range(count // 4, count * 3 // 4, count // 16 + 1)
    return bool(sample) and all(
        api.FPDFText_HasUnicodeMapError(text_page, index)
        or api.FPDFText_GetUnicode(text_page, index) in _SPACES
        for index in sample
    )


def _without_overprint(text_page: Any, lines: list[str]) -> list[str]:
    """Drops each line that is drawn on top of an identical one.

    PDFium does this itself only when little was drawn between the two.
    """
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


def layout_of(page: Any, text_page: Any) -> PageLayout:
    image_area, has_hidden_text = 0.0, False
    for kind, item, scale in _drawn_on(page):
        if kind == api.FPDF_PAGEOBJ_IMAGE:
            image_area += scale * _area_scale(item)  # an image is drawn on the unit square
        elif kind == api.FPDF_PAGEOBJ_TEXT:
            has_hidden_text |= api.FPDFTextObj_GetTextRenderMode(item) == api.FPDF_TEXTRENDERMODE_INVISIBLE
    box = api.FS_RECTF()
    api.FPDF_GetPageBoundingBox(page, box)
    page_area = abs((box.right - box.left) * (box.top - box.bottom)) or 1.0
    return PageLayout(image_area / page_area, has_hidden_text, _body_text(text_page, box))


def image_density(page: Any) -> float:
    """Returns the pixels per square point of the image with the highest resolution on the page."""
    densities = [0.0]
    width, height = ctypes.c_uint(), ctypes.c_uint()
    for kind, item, scale in _drawn_on(page):
        is_image = kind == api.FPDF_PAGEOBJ_IMAGE and api.FPDFImageObj_GetImagePixelSize(item, width, height)
        if is_image and (area := scale * _area_scale(item)):
            densities.append(width.value * height.value / area)
    return max(densities)


def _drawn_on(page: Any) -> Iterator[tuple[int, Any, float]]:
    objects = [api.FPDFPage_GetObject(page, index) for index in range(api.FPDFPage_CountObjects(page))]
    return _leaves(objects, 1.0)


def _leaves(objects: list[Any], scale: float) -> Iterator[tuple[int, Any, float]]:
    """Yields each object's type, the object, and the factor by which its enclosing forms scale its area."""
    for item in objects:
        kind = api.FPDFPageObj_GetType(item)
        if kind == api.FPDF_PAGEOBJ_FORM:
            inner = [
                api.FPDFFormObj_GetObject(item, index) for index in range(api.FPDFFormObj_CountObjects(item))
            ]
            yield from _leaves(inner, scale * _area_scale(item))
        else:
            yield kind, item, scale


def _area_scale(item: Any) -> float:
    matrix = api.FS_MATRIX()
    api.FPDFPageObj_GetMatrix(item, matrix)
    return float(abs(matrix.a * matrix.d - matrix.b * matrix.c))


def _body_text(text_page: Any, box: Any) -> str:
    left, bottom, right, top = body_of((box.left, box.bottom, box.right, box.top))
    buffer = (ctypes.c_ushort * 1024)()
    length = api.FPDFText_GetBoundedText(text_page, left, top, right, bottom, buffer, len(buffer))
    return decode(buffer, length).rstrip("\0")

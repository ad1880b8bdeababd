"""What a page draws besides its text."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as api

from docbarge.extract.pdf.judge import PageLayout, body_of
from docbarge.extract.pdf.pdfium.strings import decode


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
    """Pixels to the square point in the page's sharpest image."""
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
    """Objects with their kind, and the factor by which the forms around them enlarge their area."""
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

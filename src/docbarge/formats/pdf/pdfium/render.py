"""Renders a page as an image for OCR."""

import ctypes
from typing import Any

import pypdfium2.raw as api
from PIL import Image

from docbarge.formats.ocr.pages import fitted
from docbarge.formats.pdf.pdfium.document import PdfiumDocument
from docbarge.formats.pdf.pdfium.page import image_density

_DENSITY = (300 / 72) ** 2  # pixels per square point at 300 dpi
_SHEET = 595 * 842 * _DENSITY  # the pixels of an A4 page
_WHITE = 0xFFFFFFFF


def render(document: PdfiumDocument, index: int) -> Image.Image | None:
    """Renders a page in greyscale, without comments and form values, which are extracted as text instead."""
    with document.loaded(index) as page:
        if not page:
            return None
        width, height = _size_of(page)
        pixels = (ctypes.c_ubyte * (width * height))()
        bitmap = api.FPDFBitmap_CreateEx(width, height, api.FPDFBitmap_Gray, pixels, width)
        if not bitmap:
            return None
        api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, _WHITE)
        api.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, api.FPDF_RENDER_LIMITEDIMAGECACHE)
        api.FPDFBitmap_Destroy(bitmap)
        return Image.frombytes("L", (width, height), bytes(pixels))


def _size_of(page: Any) -> tuple[int, int]:
    """Returns the size in pixels at which to render a page.

    This is 300 dpi unless the scan's own resolution suggests otherwise, since converters often give a scan
    the wrong page size.
    """
    width, height = max(1.0, api.FPDF_GetPageWidthF(page)), max(1.0, api.FPDF_GetPageHeightF(page))
    least, most = sorted([_DENSITY, _SHEET / (width * height)])
    scale = min(max(image_density(page) or _DENSITY, least), most) ** 0.5
    return fitted(width * scale, height * scale)

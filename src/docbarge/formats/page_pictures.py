"""Draws one page of a PDF or a scan, for a person to look at."""

import io
from contextlib import suppress
from typing import BinaryIO

import pypdfium2
from PIL import Image, ImageOps

from docbarge.formats.api import Locked
from docbarge.formats.image import page_of
from docbarge.formats.registry import PDF

_SIDE = 1600  # pixels


def page_picture(file: BinaryIO, mime: str, number: int, passwords: list[str]) -> bytes:
    """Returns a page, counted from 1, as a JPEG. Raises if it cannot be drawn."""
    picture = _pdf_page(file, number, passwords) if mime == PDF else page_of(file, number)
    picture.thumbnail((_SIDE, _SIDE))
    picture = ImageOps.exif_transpose(picture).convert("RGBA")
    on_white = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
    on_white.convert("RGB").save(encoded := io.BytesIO(), "JPEG", quality=85)
    return encoded.getvalue()


def _pdf_page(file: BinaryIO, number: int, passwords: list[str]) -> Image.Image:
    for password in (None, *passwords):
        with suppress(pypdfium2.PdfiumError):
            document = pypdfium2.PdfDocument(file, password)
            document.init_forms()
            page = document[number - 1]
            picture: Image.Image = page.render(scale=_SIDE / max(page.get_size())).to_pil()
            return picture
    raise Locked

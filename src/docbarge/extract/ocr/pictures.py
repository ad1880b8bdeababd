"""Turning any image into what Tesseract reads best: grey, upright, with square pixels, and not too many."""

from contextlib import suppress
from typing import cast

from PIL import Image, ImageOps

_MAX_PIXELS = 40_000_000  # A2 at 300 dpi, with room to spare
_MAX_SIDE = 32_000  # Tesseract's coordinates have 16 bits
# An image this small is a screenshot or a coarse scan, whose letters are too few pixels high.
_COARSE = 2_200_000
_MAX_STRETCH = 4


def fitted(width: float, height: float) -> tuple[int, int]:
    """The size, shrunk if it is more than OCR should be given."""
    scale = min(1.0, (_MAX_PIXELS / (width * height)) ** 0.5, _MAX_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def prepared(frame: Image.Image) -> Image.Image:
    grey = _grey(frame)
    width, height = grey.width, grey.height * _pixel_shape(frame)
    scale = (2 if width * height < _COARSE else 1) / min(1.0, height / grey.height)
    grey = grey.resize(fitted(width * scale, height * scale), Image.Resampling.BICUBIC)
    with suppress(Exception):  # a broken EXIF block only costs the search for the right way up
        ImageOps.exif_transpose(grey, in_place=True)
    return grey


def _pixel_shape(frame: Image.Image) -> float:
    """A pixel's height over its width. A fax has twice as many dots across as down."""
    across, down = map(float, frame.info.get("dpi") or frame.info.get("resolution") or (1, 1))
    shape = across / down if down else 1.0
    return shape if 1 / _MAX_STRETCH <= shape <= _MAX_STRETCH else 1.0


def _grey(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith(("I", "F")):
        # Converting would clip all but the darkest 256 levels to white.
        deep = frame.convert("F")
        low, high = cast(tuple[float, float], deep.getextrema())
        return deep.point(lambda level: (level - low) * (255 / (high - low or 1))).convert("L")
    if frame.has_transparency_data:
        return _on_paper(frame.convert("RGBA"))
    return frame.getchannel("L") if frame.mode == "LAB" else frame.convert("L")


def _on_paper(frame: Image.Image) -> Image.Image:
    """On white, or on black if all that shows is light."""
    grey, alpha = frame.convert("L"), frame.getchannel("A")
    has_dark_ink = any(grey.histogram(alpha)[:160])
    paper = Image.new("L", frame.size, 255 if has_dark_ink else 0)
    paper.paste(grey, mask=alpha)
    paper.info = frame.info
    return paper

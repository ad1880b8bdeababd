"""A test, about a hundred times cheaper than OCR, of whether a picture shows lines of writing.

A line of writing is a narrow band that is full of upright edges, with smooth ground above and below it. That
holds for any script and any colours. The picture is cut into strips, so that a line may slant or bend.
"""

import re
from collections.abc import Iterator
from itertools import islice

from PIL import Image, ImageChops, ImageOps

SIDE = 1000  # the longer side that a picture should have, in pixels. Print on a whole page is then just sharp

_STRIP = 24  # pixels
_MIN_STRIPS = 4  # that a line crosses
_EDGE = [0] * 14 + [255] * 242  # by the difference between neighbouring pixels
# By the share of edges in a strip's row: smooth ground, a few, or writing.
_ROW_KINDS = b"." * 10 + b"-" * 44 + b"X" * 202
_BAND = re.compile(rb"(?<=\.\.)-{0,12}+(X[X-]{1,22}X)-{0,12}+\.")
_MIN_CROSS_EDGES = 16  # of 255; a fence or a barcode has only upright edges
_SHADE = 24  # levels of 256
_ZOOM = 3  # for large letters


def shows_writing(grey: Image.Image, lines: int, *, across: bool = True) -> bool:
    """Returns whether a greyscale picture has this many lines of writing, running down or `across`."""
    if (scale := SIDE / max(grey.size)) < 0.75:
        size = max(1, round(grey.width * scale)), max(1, round(grey.height * scale))
        grey = grey.resize(size, Image.Resampling.BOX, reducing_gap=1.5)
    if drawn := ImageChops.invert(grey).getbbox():  # white margins take time, and hold nothing
        grey = ImageOps.expand(grey.crop(drawn), _STRIP, fill=255)
    return len(list(islice(_all_lines(grey, across), lines))) == lines


def has_plain_ground(grey: Image.Image) -> bool:
    """Returns whether most of a picture has one shade, as paper and screens do."""
    counts = grey.histogram()
    return 2 * max(sum(counts[level : level + _SHADE]) for level in range(256)) > grey.width * grey.height


def _all_lines(grey: Image.Image, across: bool = True) -> Iterator[int]:
    for picture in (grey, grey.reduce(_ZOOM)):
        if min(picture.size) > 1:
            upright, level = (
                ImageChops.difference(picture, ImageChops.offset(picture, *step)).point(_EDGE)
                for step in ((1, 0), (0, 1))
            )
            if across:
                yield from _lines(
                    *(
                        edges.reduce((_STRIP, 1)).transpose(Image.Transpose.TRANSPOSE)
                        for edges in (upright, level)
                    )
                )
            yield from _lines(*(edges.reduce((1, _STRIP)) for edges in (level, upright)))


def _lines(edges: Image.Image, cross_edges: Image.Image) -> Iterator[int]:
    """Yields the position of each line. Each row of the two pictures is a strip, of shares of edges."""
    kinds, crossing, length = edges.tobytes().translate(_ROW_KINDS), cross_edges.tobytes(), edges.width
    reached: dict[int, int] = {}  # by position, how many strips a line has crossed
    for start in range(0, len(kinds), length):
        before, reached = reached, {}
        for band in _BAND.finditer(kinds, start, start + length):
            top, bottom = band.span(1)
            if sum(crossing[top : bottom + 1]) >= _MIN_CROSS_EDGES * (bottom - top):
                strips = 1 + before.get(middle := (top + bottom) // 2 - start, 0)
                reached |= dict.fromkeys(range(top - start - 1, bottom - start + 1), strips)
                if strips == _MIN_STRIPS:
                    yield middle

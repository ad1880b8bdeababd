"""OCR of a document's pages: preparing each picture, and running one Tesseract for each free core."""

import io
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import cast

from PIL import Image, ImageOps

from docbarge.formats.api import Context
from docbarge.formats.ocr.scans import Recognition
from docbarge.formats.ocr.tesseract import OcrFailed, Word, recognise
from docbarge.formats.ocr.words import is_illegible, reads_well, text_of, weight

_BEAT_SECONDS = 0.25
_CLEAR_LEAD = 20  # characters

_MAX_PIXELS = 40_000_000  # A2 at 300 dpi, with room to spare
_MAX_SIDE = 32_000  # Tesseract's coordinates have 16 bits
# An image this small is a screenshot or a coarse scan, whose letters are too few pixels high.
_COARSE = 2_200_000
_MAX_STRETCH = 4


def read_pictures(
    indices: Sequence[int], picture_of: Callable[[int], Image.Image | None], context: Context
) -> Recognition:
    """Only this thread calls `picture_of` and `context`."""
    language = context.options.ocr_language
    futures: dict[int, Future[list[Word]]] = {}
    running: set[Future[list[Word]]] = set()
    with ThreadPoolExecutor(len(indices)) as threads:  # it starts a thread only when none is idle
        for index in indices:
            running = _wait_until_fewer(running, context.cores, context)
            context.beat()
            if picture := picture_of(index):
                futures[index] = threads.submit(_read_picture, picture, language)
                running.add(futures[index])
        _wait_until_fewer(running, lambda: 1, context)
    found = Recognition({}, [])
    for index, future in futures.items():
        with suppress(OcrFailed):
            found.texts[index] = text_of(words := future.result())
            if is_illegible(words):
                found.illegible.append(index)
    return found


def _wait_until_fewer(
    running: set[Future[list[Word]]], limit: Callable[[], int], context: Context
) -> set[Future[list[Word]]]:
    while len(running) >= max(1, limit()):
        running = wait(running, _BEAT_SECONDS, FIRST_COMPLETED).not_done
        # Tesseract has a time limit of its own, which costs one page where the worker's would cost them all.
        context.beat()
    return running


def _read_picture(picture: Image.Image, language: str) -> list[Word]:
    """The words, whichever way up it is.

    Tesseract's orientation detection needs extra data and gives up on sparse pages, so the page is read
    in turns instead. Tesseract itself reads lines that run downwards, so two turns settle most pages.
    """
    darkest, lightest = picture.getextrema()
    if darkest == lightest:
        return []
    tries: list[list[Word]] = []
    for angle in (0, 180, 90, 270):
        picture.rotate(angle, expand=True).save(encoded := io.BytesIO(), "PPM")
        tries.append(recognise(encoded.getvalue(), language))
        if reads_well(tries[-1]) or _has_clear_winner(tries):
            break
    return max(tries, key=weight)


def _has_clear_winner(tries: Sequence[Sequence[Word]]) -> bool:
    """A poor scan reads well no way up, but far better one way than the other."""
    weights = sorted(map(weight, tries))
    return len(weights) > 1 and weights[-1] > 3 * weights[-2] + _CLEAR_LEAD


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

"""OCR of a document's pages: preparing each picture, and running one Tesseract for each free core."""

import io
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import cast

from PIL import Image, ImageOps

from docbarge.formats.api import Context
from docbarge.formats.ocr.scans import Recognition
from docbarge.formats.ocr.tesseract import OcrFailed, Word, recognise
from docbarge.formats.ocr.words import is_confident, is_illegible, is_sure, reads_well, text_of, weight
from docbarge.formats.ocr.writing import shows_writing

_BEAT_SECONDS = 0.25
_CLEAR_LEAD = 20  # characters
_ANGLES = (0, 180, 90, 270)
_UNREAD_LINES = 3  # with this many lines of writing and no word, a page is illegible rather than blank

_MAX_PIXELS = 40_000_000  # A2 at 300 dpi, with room to spare
_MAX_SIDE = 32_000  # Tesseract's coordinates have 16 bits
# An image with fewer pixels is a screenshot or a low-resolution scan. It is enlarged, because its letters are
# too small for OCR.
_COARSE = 2_200_000
_MAX_STRETCH = 4

_Result = tuple[str, bool]  # the text, and whether the page is legible


def read_pictures(
    indices: Sequence[int], picture_of: Callable[[int], Image.Image | None], context: Context
) -> Recognition:
    """Runs OCR on the given pages in parallel. Only the calling thread uses `picture_of` and `context`."""
    language = context.options.ocr_language
    futures: dict[int, Future[_Result]] = {}
    running: set[Future[_Result]] = set()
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
            found.texts[index], is_legible = future.result()
            if not is_legible:
                found.illegible.append(index)
    return found


def _wait_until_fewer(
    running: set[Future[_Result]], limit: Callable[[], int], context: Context
) -> set[Future[_Result]]:
    while len(running) >= max(1, limit()):
        running = wait(running, _BEAT_SECONDS, FIRST_COMPLETED).not_done
        # Keep the worker from timing out, which would lose every page. Tesseract has its own time limit,
        # which loses only one.
        context.beat()
    return running


def _read_picture(picture: Image.Image, language: str) -> _Result:
    words, upright = _read_upright(picture, language)
    if not (text := text_of(words)):
        return "", not (is_illegible(words) or shows_writing(picture, _UNREAD_LINES))
    other = _other_direction(upright, words, language)
    return "\n".join(filter(None, [text, other])), not is_illegible(words)


def _other_direction(upright: Image.Image, words: Sequence[Word], language: str) -> str:
    """Returns the text that runs up or down beside a page's main text, such as a label or a wide table."""
    # A column of short words, such as line numbers, looks like a sideways line, so the test leaves those
    # out. The reading keeps them, because sideways letters may have been taken for short words.
    if not shows_writing(_without(upright, filter(is_confident, words)), 1, across=False):
        return ""
    rest = _without(upright, filter(is_sure, words))
    tries = [_recognise(rest.rotate(angle, expand=True), language) for angle in (90, 270)]
    return text_of(max(tries, key=weight))


def _without(picture: Image.Image, words: Iterable[Word]) -> Image.Image:
    rest = picture.copy()
    for word in words:
        rest.paste(255, word.box)
    return rest


def _recognise(picture: Image.Image, language: str) -> list[Word]:
    # Tesseract reads its standard input a byte at a time, so even this light compression saves a tenth.
    picture.save(encoded := io.BytesIO(), "TIFF", compression="packbits")
    return recognise(encoded.getvalue(), language)


def _read_upright(picture: Image.Image, language: str) -> tuple[list[Word], Image.Image]:
    """Returns the words in a picture, whatever its orientation, and the picture as they were read.

    Tesseract's orientation detection needs extra data and fails on pages with little text, so each rotation
    is tried in turn instead. Tesseract reads lines that run downwards by itself, so the first two rotations
    are enough for most pages.
    """
    darkest, lightest = picture.getextrema()
    if darkest == lightest:
        return [], picture
    tries: list[list[Word]] = []
    for angle in _ANGLES:
        tries.append(_recognise(picture.rotate(angle, expand=True), language))
        if reads_well(tries[-1]) or _has_clear_winner(tries):
            break
    best = max(tries, key=weight)
    return best, picture.rotate(_ANGLES[tries.index(best)], expand=True)


def _has_clear_winner(tries: Sequence[Sequence[Word]]) -> bool:
    """Returns whether one rotation is far better than the rest. A poor scan reads well in no rotation."""
    weights = sorted(map(weight, tries))
    return len(weights) > 1 and weights[-1] > 3 * weights[-2] + _CLEAR_LEAD


def fitted(width: float, height: float) -> tuple[int, int]:
    """Returns the size in whole pixels, scaled down if it exceeds the limits for OCR."""
    scale = min(1.0, (_MAX_PIXELS / (width * height)) ** 0.5, _MAX_SIDE / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def prepared(frame: Image.Image) -> Image.Image:
    """Returns the frame ready for OCR: in greyscale, with square pixels, scaled and rotated upright."""
    grey = in_grey(frame)
    width, height = grey.width, grey.height * _pixel_shape(frame)
    scale = (2 if width * height < _COARSE else 1) / min(1.0, height / grey.height)
    grey = grey.resize(fitted(width * scale, height * scale), Image.Resampling.BICUBIC)
    with suppress(Exception):  # if the EXIF is broken, OCR finds the orientation by trying rotations
        ImageOps.exif_transpose(grey, in_place=True)
    return grey


def _pixel_shape(frame: Image.Image) -> float:
    """Returns a pixel's height divided by its width. A fax has twice as many dots across as down."""
    across, down = map(float, frame.info.get("dpi") or frame.info.get("resolution") or (1, 1))
    shape = across / down if down else 1.0
    return shape if 1 / _MAX_STRETCH <= shape <= _MAX_STRETCH else 1.0


def in_grey(frame: Image.Image) -> Image.Image:
    if frame.mode.startswith(("I", "F")):
        # Converting directly would clip all but the darkest 256 levels to white.
        deep = frame.convert("F")
        low, high = cast(tuple[float, float], deep.getextrema())
        return deep.point(lambda level: (level - low) * (255 / (high - low or 1))).convert("L")
    if frame.has_transparency_data:
        return _on_background(frame.convert("RGBA"))
    return frame.getchannel("L") if frame.mode == "LAB" else frame.convert("L")


def _on_background(frame: Image.Image) -> Image.Image:
    """Puts a transparent image on a white background, or on a black one if all visible pixels are light."""
    grey, alpha = frame.convert("L"), frame.getchannel("A")
    has_dark_ink = any(grey.histogram(alpha)[:160])
    background = Image.new("L", frame.size, 255 if has_dark_ink else 0)
    background.paste(grey, mask=alpha)
    background.info = frame.info
    return background

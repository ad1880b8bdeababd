"""OCR of a document's pages, as many at once as the document has cores."""

import io
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress

from PIL import Image

from docbarge.extract.context import Context
from docbarge.extract.ocr.scans import Recognition
from docbarge.extract.ocr.tesseract import OcrFailed, Word, recognise
from docbarge.extract.ocr.words import is_illegible, reads_well, text_of, weight

_BEAT_SECONDS = 0.25
_CLEAR_LEAD = 20  # characters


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
            found.illegible.extend([index] * is_illegible(words))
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

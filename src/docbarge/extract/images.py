"""Read an image: its metadata, and by OCR the text of a scan."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import count
from typing import IO, BinaryIO

from PIL import Image

from docbarge.extract.context import Context
from docbarge.extract.image_metadata import is_photograph, metadata_of, with_metadata
from docbarge.extract.ocr.pages import read_pictures
from docbarge.extract.ocr.pictures import prepared
from docbarge.extract.ocr.scans import Recognition, Scans, read_scans
from docbarge.extract.page_ranges import ILLEGIBLE, name_faults
from docbarge.extract.reading import Cause, Reading
from docbarge.records import Status

MAX_PIXELS = 150_000_000  # of one frame. A0 at 300 dpi has fewer
Image.MAX_IMAGE_PIXELS = None  # Pillow's own limit is lower, and would withhold the metadata too

# Left to itself Pillow tries every format, and for some it runs other programs.
_FORMATS = (
    "PNG",
    "JPEG",
    "TIFF",
    "BMP",
    "GIF",
    "WEBP",
    "JPEG2000",
    "PPM",
    "PCX",
    "DCX",
    "PSD",
    "ICO",
    "AVIF",
    "TGA",
)
_PAGED = ("TIFF", "DCX")  # in other formats, further frames are an animation, layers or previews
_MIN_LINE_HEIGHT = 12
_MAX_ICON = 64
_NEW_SUBFILE_TYPE, _THUMBNAIL = 254, 1


@dataclass
class _Frames:
    """An image's pages."""

    places: list[int] = field(default_factory=list)  # Pillow's number for each page
    scans: list[int] = field(default_factory=list)  # indices of pages
    oversized: list[int] = field(default_factory=list)
    damaged: list[int] = field(default_factory=list)
    is_whole: bool = False


def read_image(file: BinaryIO, context: Context) -> Reading:
    with warnings.catch_warnings(action="ignore"):  # what matters is in the status
        image = _open(file)
        if image is None:
            return Reading.failure(Cause.CORRUPT, "the image's header cannot be read")
        meta = metadata_of(image, file)
        is_photo = is_photograph(meta)
        if image.format == "ICO" or (is_photo and not (context.ocr_always() or _has_text_from_ocr(context))):
            return with_metadata(Reading(Status.EMPTY), meta)
        return with_metadata(_read_scan(image, context, is_photo=is_photo), meta)


def _has_text_from_ocr(context: Context) -> bool:
    """Which `--ocr never` keeps."""
    return context.options.ocr_is_off and any(page.text for page in context.earlier_ocr.values())


def dimensions(file: IO[bytes]) -> tuple[int, int]:
    """In pixels, or zeros if the header cannot be read."""
    with warnings.catch_warnings(action="ignore"):
        image = _open(file)
    return image.size if image else (0, 0)


def _read_scan(image: Image.Image, context: Context, *, is_photo: bool) -> Reading:
    def recognise(indices: list[int]) -> Recognition:
        return read_pictures(indices, lambda index: _picture(image, frames, index), context)

    frames = _frames_of(image, context)
    scanned, others = ([], frames.scans) if is_photo else (frames.scans, [])
    scans = read_scans(scanned, others, recognise, context)
    if len(frames.oversized) == len(frames.places):
        return Reading.failure(Cause.TOO_LARGE, f"the image has over {MAX_PIXELS // 10**6} million pixels")
    if len(frames.damaged) + len(frames.oversized) == len(frames.places):
        return Reading.failure(Cause.CORRUPT, "the image's pixels cannot be read")

    pages = [scans.read[index].text if index in scans.read else "" for index in range(len(frames.places))]
    reading = replace(_verdict(frames, scans, any(pages)), ocr=scans.read)
    return replace(reading, pages=pages) if image.format in _PAGED else replace(reading, text=pages[0])


def _verdict(frames: _Frames, scans: Scans, has_text: bool) -> Reading:
    failed, waiting = set(scans.failed) - set(frames.damaged), scans.waiting
    losses = [] if frames.is_whole else ["the list of pages is damaged, so some may be missing"]
    losses += name_faults(
        {"cannot read": frames.damaged, "too many pixels on": frames.oversized, "OCR failed on": failed}
    )
    losses += name_faults({ILLEGIBLE: [index for index, page in scans.read.items() if page.is_illegible]})
    error = "; ".join(losses + name_faults({"scanned:": waiting}))
    if error:
        status = Status.PARTIAL if losses else Status.NEEDS_OCR
        return Reading(status, error, scans=len(waiting), ocr_failures=len(failed))
    return Reading(Status.OK if has_text else Status.EMPTY)


def _open(file: IO[bytes]) -> Image.Image | None:
    with _tolerating_damage():
        return Image.open(file, formats=_FORMATS)
    return None


def _frames_of(image: Image.Image, context: Context) -> _Frames:
    frames = _Frames()
    with _tolerating_damage():
        for place in _places(image):
            context.beat()
            if image.width * image.height > MAX_PIXELS:
                frames.oversized.append(len(frames.places))
            elif min(image.size) >= _MIN_LINE_HEIGHT and max(image.size) > _MAX_ICON:
                frames.scans.append(len(frames.places))
            frames.places.append(place)
        frames.is_whole = True
    return frames


def _places(image: Image.Image) -> Iterator[int]:
    """Moves the image to each page in turn."""
    yield 0
    if image.format in _PAGED:
        for place in count(1):
            try:
                image.seek(place)
            except EOFError:
                return
            if not getattr(image, "tag_v2", {}).get(_NEW_SUBFILE_TYPE, 0) & _THUMBNAIL:
                yield place


def _picture(image: Image.Image, frames: _Frames, index: int) -> Image.Image | None:
    with _tolerating_damage():
        if image.format in _PAGED:
            image.seek(frames.places[index])
        image.load()
        return prepared(image)
    frames.damaged.append(index)
    return None


@contextmanager
def _tolerating_damage() -> Iterator[None]:
    """On a damaged file Pillow raises exceptions of any class. Its own OSErrors have no number."""
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:
        # EINVAL is a seek to where a damaged header points.
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise

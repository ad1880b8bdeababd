"""Calling the reader of a document's format, and keeping its reading within the limits of a record."""

import errno
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple, cast

from docbarge.formats import detect
from docbarge.formats.api import Context, Locked, ReadFailure, Reading
from docbarge.formats.detect import Family
from docbarge.records import Cause, Status
from docbarge.text import LINE_BREAK

ReadFunction = Callable[[BinaryIO, Context], Reading]

MAX_FIELD = 1 << 20


class Format(NamedTuple):
    reader: str  # by name, so that a worker loads only the libraries that its files need
    # Raise this when the same file would give another reading. The next run then reads this format again.
    version: int
    needs_charset: bool = False  # that the container claims
    needs_name: bool = False


READERS = {
    Family.PDF: Format("pdf.read:read_pdf", 1),
    Family.OFFICE: Format("office.read:read_office", 2),
    Family.OUTLOOK: Format("mail.outlook:read_outlook", 2),
    Family.HTML: Format("html:read_html", 1, needs_charset=True),
    Family.TEXT: Format("text:read_text", 1, needs_charset=True),
    Family.IMAGE: Format("image:read_image", 1),
    Family.ZIP: Format("archives.zip:read_zip", 1),
    Family.TAR: Format("archives.tar:read_tar", 2),
    Family.SEVEN_ZIP: Format("archives.sevenzip:read_7z", 1),
    Family.COMPRESSED: Format("archives.compressed:read_compressed", 2, needs_name=True),
    Family.MAIL: Format("mail.message:read_mail", 2),
    Family.MAILBOX: Format("mail.mailbox:read_mailbox", 1),
}
# Raise this when content of no known type would be given one.
DETECTION_VERSION = 1


@cache
def reader_of(family: Family) -> ReadFunction:
    return cast(ReadFunction, resolve_name(f"docbarge.formats.{READERS[family].reader}"))


def reader_version(mime: str) -> str:
    """Changes when files of this type must be read again, as when the type gets a reader."""
    family = detect.family_of(mime)
    if family in READERS:
        return f"{family.name.lower()}.{READERS[family].version}"
    return f"unknown.{DETECTION_VERSION}" if mime == detect.UNKNOWN else family.name.lower()


def read_as(context: Context) -> str:
    """All that a reader is told about a document beside its bytes."""
    known = READERS[detect.family_of(context.type)]
    told = [context.charset if known.needs_charset else "", context.name if known.needs_name else ""]
    return ";".join(filter(None, [context.type, *told]))


def without_reader(mime: str) -> Reading | None:
    """The reading of a file that is not opened, or None if it has a reader."""
    family = detect.family_of(mime)
    if mime == detect.EMPTY:
        return Reading(Status.EMPTY, type=mime)
    if family is Family.NO_READER:
        return Reading.failure(Cause.NO_READER, f"docbarge cannot read {mime}", mime)
    return None if family in READERS else Reading(Status.UNSUPPORTED, type=mime)


def read_document(file: BinaryIO, context: Context) -> Reading:
    """Whatever a reader raises costs one document. Only a failing disk or a broken installation raises."""
    reader = reader_of(detect.family_of(context.type))
    try:
        file.seek(0)
        reading = reader(file, context)
    except Exception as error:
        reading = as_reading(
            error, Reading.failure(Cause.CRASHED, f"the reader raised {type(error).__name__}")
        )
    return reading if reading.type else replace(reading, type=context.type)


def as_reading(error: Exception, otherwise: Reading) -> Reading:
    match error:
        case Locked():
            return Reading(Status.ENCRYPTED, "needs a password")
        case ReadFailure():
            return Reading.failure(error.cause, error.detail)
        case MemoryError():
            return Reading.failure(Cause.MEMORY, "the machine has too little memory for this file")
        # Decompressors raise OSError too, with no number; and a corrupt offset makes a seek invalid.
        case OSError() if error.errno not in (None, errno.EINVAL):
            raise error
    return otherwise


def text_bytes(reading: Reading) -> int:
    return _size(reading.pages or [reading.text])


def as_partial(reading: Reading, why: str) -> Reading:
    status = reading.status if reading.status in (Status.FAILED, Status.ENCRYPTED) else Status.PARTIAL
    return replace(reading, status=status, error="; ".join(filter(None, [reading.error, why])))


def bounded(reading: Reading, max_text: int) -> Reading:
    if text_bytes(reading) > max_text:
        pages, (text,) = _cut(reading.pages, max_text), _cut([reading.text], max_text)
        reading = replace(reading, pages=pages, text=text, cut=True)
    if reading.cut:
        reading = as_partial(reading, "the text is cut; raise --max-text")
    if _size(reading.headings) > MAX_FIELD:  # they stand in the text too, so nothing is lost
        reading = replace(reading, headings=_kept(reading.headings))
    values = [[reading.author], [reading.description], reading.keywords, *reading.captured.values()]
    if max(map(_size, values)) > MAX_FIELD:
        reading = replace(
            as_partial(reading, f"a field is cut at {MAX_FIELD >> 20} MB"),
            author=_cut([reading.author], MAX_FIELD)[0],
            description=_cut([reading.description], MAX_FIELD)[0],
            keywords=_kept(reading.keywords),
            captured={name: _kept(found) for name, found in reading.captured.items()},
        )
    return reading


def _size(texts: Iterable[str]) -> int:
    """The bytes of the texts, once they are joined."""
    sizes = [len(text) if text.isascii() else len(text.encode()) for text in texts if text]
    return sum(sizes) + len(LINE_BREAK) * (len(sizes) - 1) if sizes else 0


def _kept(values: Sequence[str]) -> list[str]:
    return list(filter(None, _cut(values, MAX_FIELD)))


def _cut(texts: Sequence[str], room: int) -> list[str]:
    """As many texts, with nothing in those that there is no room for."""
    kept = []
    for text in texts:
        encoded = text.encode()
        kept.append(encoded[: max(0, room)].decode(errors="ignore").rstrip())
        room -= len(encoded) + len(LINE_BREAK) if text else 0
    return kept

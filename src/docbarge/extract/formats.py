"""Which reader takes which kind of file."""

import errno
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO, NamedTuple, cast

from docbarge.extract import kinds
from docbarge.extract.context import Context
from docbarge.extract.kinds import Family
from docbarge.extract.reading import Cause, Locked, ReadFailure, Reading
from docbarge.records import Status

ReadFunction = Callable[[BinaryIO, Context], Reading]


class Format(NamedTuple):
    reader: str  # by name, so that a worker loads only the libraries that its files need
    # Raise this when the same file would give another reading. The next run then reads this format again.
    version: int
    needs_charset: bool = False  # that the container claims
    needs_name: bool = False


READERS = {
    Family.PDF: Format("pdf.read:read_pdf", 1),
    Family.OFFICE: Format("office.read:read_office", 2),
    Family.OUTLOOK: Format("office.outlook:read_outlook", 2),
    Family.HTML: Format("html.read:read_html", 1, needs_charset=True),
    Family.TEXT: Format("plain:read_text", 1, needs_charset=True),
    Family.IMAGE: Format("images:read_image", 1),
    Family.ZIP: Format("containers.zips:read_zip", 1),
    Family.TAR: Format("containers.tars:read_tar", 2),
    Family.SEVEN_ZIP: Format("containers.sevenzip:read_7z", 1),
    Family.COMPRESSED: Format("containers.compressed:read_compressed", 2, needs_name=True),
    Family.MAIL: Format("containers.mail:read_mail", 2),
    Family.MAILBOX: Format("containers.mailbox:read_mailbox", 1),
}
# Raise this when content of no known type would be given one.
DETECTION_VERSION = 1


@cache
def reader_of(family: Family) -> ReadFunction:
    return cast(ReadFunction, resolve_name(f"docbarge.extract.{READERS[family].reader}"))


def reader_version(mime: str) -> str:
    """Changes when files of this type must be read again, as when the type gets a reader."""
    family = kinds.family_of(mime)
    if family in READERS:
        return f"{family.name.lower()}.{READERS[family].version}"
    return f"unknown.{DETECTION_VERSION}" if mime == kinds.UNKNOWN else family.name.lower()


def read_as(context: Context) -> str:
    """All that a reader is told about a document beside its bytes."""
    known = READERS[kinds.family_of(context.type)]
    told = [context.charset if known.needs_charset else "", context.name if known.needs_name else ""]
    return ";".join(filter(None, [context.type, *told]))


def without_reader(mime: str) -> Reading | None:
    """The reading of a file that is not opened, or None if it has a reader."""
    family = kinds.family_of(mime)
    if mime == kinds.EMPTY:
        return Reading(Status.EMPTY, type=mime)
    if family is Family.NO_READER:
        return Reading.failure(Cause.NO_READER, f"docbarge cannot read {mime}", mime)
    return None if family in READERS else Reading(Status.UNSUPPORTED, type=mime)


def read_document(file: BinaryIO, context: Context) -> Reading:
    """Whatever a reader raises costs one document. Only a failing disk or a broken installation raises."""
    reader = reader_of(kinds.family_of(context.type))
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

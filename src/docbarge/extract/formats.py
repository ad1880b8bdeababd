"""Which reader takes which kind of file."""

import errno
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pkgutil import resolve_name
from typing import BinaryIO, cast

from docbarge.extract import kinds
from docbarge.extract.context import Context
from docbarge.extract.kinds import Family
from docbarge.extract.reading import Cause, Failure, Locked, Reading
from docbarge.records import Status

Reader = Callable[[BinaryIO, Context], Reading]

# By name, so that a worker loads only the libraries that its files need.
READERS = {
    Family.PDF: "pdf.read:read_pdf",
    Family.OFFICE: "office.read:read_office",
    Family.OUTLOOK: "office.outlook:read_outlook",
    Family.HTML: "html.read:read_html",
    Family.TEXT: "plain:read_text",
    Family.IMAGE: "images:read_image",
    Family.ZIP: "containers.zips:read_zip",
    Family.TAR: "containers.tars:read_tar",
    Family.SEVEN_ZIP: "containers.sevenzip:read_7z",
    Family.COMPRESSED: "containers.compressed:read_compressed",
    Family.MAIL: "containers.mail:read_mail",
    Family.MAILBOX: "containers.mailbox:read_mailbox",
}


@cache
def reader_of(family: Family) -> Reader:
    return cast(Reader, resolve_name(f"docbarge.extract.{READERS[family]}"))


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
        case Failure():
            return Reading.failure(error.cause, error.detail)
        case MemoryError():
            return Reading.failure(Cause.MEMORY, "the machine has too little memory for this file")
        # Decompressors raise OSError too, with no number; and a corrupt offset makes a seek invalid.
        case OSError() if error.errno not in (None, errno.EINVAL):
            raise error
    return otherwise

"""Reads an Office document, and reports whether all of it could be read."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from tempfile import NamedTemporaryFile
from typing import IO, BinaryIO
from zipfile import ZipFile

from docbarge.formats.api import Context, Locked, Member, Reading
from docbarge.formats.office import package as packages
from docbarge.formats.office import rtf, tika
from docbarge.formats.office.compound import change_stream, has_stream
from docbarge.formats.office.leftovers import COPY_PREFIX
from docbarge.formats.office.package import DAMAGE, pictures
from docbarge.formats.office.repair import repaired_parts, stream_to_1900
from docbarge.formats.office.salvage import salvage
from docbarge.formats.office.tika import with_metadata
from docbarge.formats.office.xhtml import XhtmlBody, joined
from docbarge.formats.streams import CUT_SHORT
from docbarge.records import Cause, Status

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DAMAGED = "the file is damaged or cut short"
_UNNAMED = re.compile(r"|application/(x-tika-.*|octet-stream|xml)|text/plain")
_NO_DOCUMENT = re.compile(r"application/x-(ole-storage|ms-installer|msi)")
# Tika detects these types, but reads at most their properties.
_NO_PARSER = re.compile(r".*(ms-project|ms-works|sldworks|vnd\.apple\.\w+\.1[38]).*")
# For these formats, no text from Tika means that the document has none. For others, it may mean that Tika
# does not support that version of the format.
_WELL_READ = re.compile(r".*(msword|ms-word|ms-excel|ms-powerpoint|officedocument|opendocument|rtf|epub).*")

# The size and shape of a sheet of paper scanned at 90 dpi or more, in portrait or landscape. Logos are
# smaller, and most screenshots are wider.
_MIN_SIDE = 740
_MIN_RATIO, _MAX_RATIO = 1.2, 1.7


def read_office(file: BinaryIO, context: Context) -> Reading:
    is_compound = _head(file).startswith(_OLE)
    try:
        if is_compound and has_stream(file, "EncryptedPackage"):
            raise Locked
        return _read_plain(file, context)
    except Locked:
        if not is_compound:
            raise
    # Few files are locked, and the ciphers take long to import.
    from docbarge.formats.office.passwords import decrypt

    return _read_plain(decrypt(file, context), context)


def _read_plain(file: BinaryIO, context: Context) -> Reading:
    package = _open_package(file)
    if package and packages.is_locked(package):
        raise Locked
    with NamedTemporaryFile(prefix=COPY_PREFIX) as copy:
        faults = _write_copy(file, package, copy)
        context.beat()
        try:
            parsed = tika.parse(copy.name, context)
            if package and parsed.is_long and not packages.is_sound(package, context.beat):
                faults.append(tika.DAMAGED_PART)
            reading = _reading_of(parsed, file, package, faults, context)
        except tika.TikaFailed:
            damaged = Reading.failure(Cause.CORRUPT, faults[0] if faults else _DAMAGED)
            reading = with_metadata(salvage(file, package, context) or damaged, tika.metadata_of(copy.name))
    if package:
        _take_all(packages.embedded_files(package), context)
    return reading


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    return head


def _open_package(file: BinaryIO) -> ZipFile | None:
    with suppress(ValueError, *packages.DAMAGE):
        return ZipFile(file) if _head(file).startswith(_ZIP) else None
    return None


def _write_copy(file: BinaryIO, package: ZipFile | None, copy: IO[bytes]) -> list[str]:
    """Writes a copy that is repaired for Tika, and returns the faults that Tika would not report."""
    head = _head(file)
    if rtf.is_rtf(head):
        content = file.read()
        copy.write(rtf.repaired(content))
        copy.flush()
        return [CUT_SHORT] if rtf.is_cut_short(content) else []
    shutil.copyfileobj(file, copy)
    copy.flush()
    if package:
        packages.replace_parts(copy.name, repaired_parts(package))
    elif head.startswith(_OLE):
        change_stream(copy.name, "Workbook", stream_to_1900)
    return [CUT_SHORT] if head.startswith(_ZIP) and not package else []


def _reading_of(
    parsed: tika.Parsed, file: BinaryIO, package: ZipFile | None, faults: Sequence[str], context: Context
) -> Reading:
    type = context.type if _UNNAMED.fullmatch(parsed.type) else parsed.type
    reading = _with_text(Reading(Status.OK, type=type, cut=parsed.cut), parsed.body, package)
    error = "; ".join(dict.fromkeys([*faults, *parsed.faults]))
    if _NO_PARSER.fullmatch(type):
        reading = _no_reader(type)
    elif error and (parsed.body.has_words or parsed.body.names):
        reading = replace(reading, status=Status.PARTIAL, error=error)
    elif error:
        reading = Reading.failure(Cause.CORRUPT, error)
    elif not parsed.body.has_words:
        reading = _without_words(reading, parsed, file, package, context)
    if package and parsed.body.has_words and _WELL_READ.fullmatch(type):
        _take_all(page_sized_pictures(package, context), context)
    return with_metadata(replace(reading, type=type), parsed.metadata)


def _without_words(
    reading: Reading, parsed: tika.Parsed, file: BinaryIO, package: ZipFile | None, context: Context
) -> Reading:
    if _NO_DOCUMENT.fullmatch(reading.type):
        return Reading(Status.UNSUPPORTED)
    if not _WELL_READ.fullmatch(parsed.type):
        if _WELL_READ.fullmatch(reading.type):
            return Reading.failure(Cause.CORRUPT, "the content is not that of such a document")
        return _no_reader(reading.type)
    if package:
        _take_all(packages.pictures(package), context)
    elif parsed.body.has_pictures or has_stream(file, "Pictures"):  # the stream in which a ppt stores them
        return replace(reading, status=Status.PARTIAL, error="holds only pictures, which are not read")
    return reading if reading.text or any(reading.pages) else replace(reading, status=Status.EMPTY)


def _no_reader(type: str) -> Reading:
    return Reading.failure(Cause.NO_READER, f"docbarge cannot read {type}")


def _with_text(reading: Reading, body: XhtmlBody, package: ZipFile | None) -> Reading:
    """Adds the text and headings to the reading.

    Slides become pages only if their order is known and all the text is on slides, so that a search hit never
    names the wrong slide.
    """
    slides, rest = body.sections()
    order = packages.slide_order(package) if package else range(len(slides))
    is_ordered = sorted(order) == list(range(len(slides)))
    if is_ordered:
        slides = [slides[place] for place in order]
    reading = replace(reading, headings=tuple(dict.fromkeys(body.headings)))
    if slides and is_ordered and not rest:
        return replace(reading, pages=[*slides[:-1], joined([slides[-1], *body.names])])
    return replace(reading, text=joined([*slides, rest, *body.names]))


def _take_all(members: Sequence[Member], context: Context) -> None:
    for member in members:
        if not context.take(member):
            break


def page_sized_pictures(package: ZipFile, context: Context) -> list[Member]:
    return [picture for picture in pictures(package) if _is_page_sized(picture, context)]


def _is_page_sized(picture: Member, context: Context) -> bool:
    from docbarge.formats.image import dimensions  # most documents have no picture

    context.beat()
    try:
        with picture.open() as stream:
            short, long = sorted(dimensions(stream))
    except DAMAGE:
        return False
    return short >= _MIN_SIDE and _MIN_RATIO <= long / short <= _MAX_RATIO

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
from docbarge.formats.office import drawings, rtf, tika
from docbarge.formats.office import package as packages
from docbarge.formats.office.compound import change_stream, has_stream
from docbarge.formats.office.excel import has_truth_values, repaired_stream
from docbarge.formats.office.leftovers import COPY_PREFIX
from docbarge.formats.office.package import DAMAGE
from docbarge.formats.office.repair import repaired_flat_file, repaired_parts
from docbarge.formats.office.salvage import salvage
from docbarge.formats.office.tika import with_metadata
from docbarge.formats.office.visible import doc_drop_downs
from docbarge.formats.office.xhtml import XhtmlBody, joined
from docbarge.formats.registry import ODF
from docbarge.formats.streams import CUT_SHORT
from docbarge.model.records import Cause, Status
from docbarge.text import LINE_BREAK, flatten, not_among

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
_MIN_PIXELS = 40_000
_MIN_LINES = 2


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
        faults = _write_copy(file, package, copy, context)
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


def _write_copy(file: BinaryIO, package: ZipFile | None, copy: IO[bytes], context: Context) -> list[str]:
    """Writes a copy that is repaired for Tika, and returns the faults that Tika would not report."""
    head = _head(file)
    if rtf.is_rtf(head):
        content = file.read()
        copy.write(rtf.repaired(content))
        copy.flush()
        return [CUT_SHORT] if rtf.is_cut_short(content) else []
    if context.type.startswith(f"{ODF}flat."):
        copy.write(repaired_flat_file(file.read()))
    shutil.copyfileobj(file, copy)
    copy.flush()
    if package:
        packages.replace_parts(copy.name, repaired_parts(package, marks_cells=context.options.marks_cells))
    elif head.startswith(_OLE) and has_truth_values(change_stream(copy.name, "Workbook", repaired_stream)):
        return ["some TRUE and FALSE cells are not read"]
    return [CUT_SHORT] if head.startswith(_ZIP) and not package else []


def _reading_of(
    parsed: tika.Parsed, file: BinaryIO, package: ZipFile | None, faults: Sequence[str], context: Context
) -> Reading:
    type = context.type if _UNNAMED.fullmatch(parsed.type) else parsed.type
    streams = drawings.drawings_of(file) if _head(file).startswith(_OLE) else []
    drawn = [flatten(text) for text in (*drawings.word_art_in(streams), *doc_drop_downs(streams))]
    has_words = parsed.body.has_words or any(drawn)
    reading = _with_text(Reading(Status.OK, type=type, cut=parsed.cut), parsed.body, package, drawn)
    error = "; ".join(dict.fromkeys([*faults, *parsed.faults]))
    if _NO_PARSER.fullmatch(type):
        reading = _no_reader(type)
    elif error and (parsed.body.has_words or parsed.body.names):
        reading = replace(reading, status=Status.PARTIAL, error=error)
    elif error:
        reading = Reading.failure(Cause.CORRUPT, error)
    elif not has_words:
        reading = _without_words(reading, parsed, file, _pictures(file, package, streams), context)
    if has_words and _WELL_READ.fullmatch(type):
        pictures = _pictures(file, package, streams)
        _take_all([picture for picture in pictures if _may_be_a_scan(picture, context)], context)
    return with_metadata(replace(reading, type=type), parsed.metadata)


def _pictures(file: BinaryIO, package: ZipFile | None, streams: list[bytes]) -> list[Member]:
    if package:
        return packages.pictures(package)
    return drawings.pictures_in_rtf(file.read()) if rtf.is_rtf(_head(file)) else drawings.pictures_in(streams)


def _without_words(
    reading: Reading, parsed: tika.Parsed, file: BinaryIO, pictures: list[Member], context: Context
) -> Reading:
    if _NO_DOCUMENT.fullmatch(reading.type):
        return Reading(Status.UNSUPPORTED)
    if not _WELL_READ.fullmatch(parsed.type):
        if _WELL_READ.fullmatch(reading.type):
            return Reading.failure(Cause.CORRUPT, "the content is not that of such a document")
        return _no_reader(reading.type)
    _take_all(pictures, context)
    # A ppt stores its pictures in a stream of their own.
    if not pictures and (parsed.body.has_pictures or has_stream(file, "Pictures")):
        return replace(reading, status=Status.PARTIAL, error="holds only drawings, which are not read")
    return reading if reading.text or any(reading.pages) else replace(reading, status=Status.EMPTY)


def _no_reader(type: str) -> Reading:
    return Reading.failure(Cause.NO_READER, f"docbarge cannot read {type}")


def _with_text(reading: Reading, body: XhtmlBody, package: ZipFile | None, drawn: list[str]) -> Reading:
    """Adds the text and headings to the reading.

    Slides and sheets become pages. What is on none of them, such as an embedded file, follows the pages, so
    that a search hit never names the wrong one. Slides whose order is unknown are not pages.
    """
    pages, rest = body.sections()
    order = packages.slide_order(package) if package and not body.has_sheets else range(len(pages))
    if sorted(order) == list(range(len(pages))):
        pages = [pages[place] for place in order]
    else:
        pages, rest = [], joined([*pages, rest])
    unseen = not_among(dict.fromkeys(drawn), [*pages, rest]) if drawn else []
    return replace(
        reading,
        pages=pages,
        page_names=[page.partition(LINE_BREAK)[0] for page in pages] if body.has_sheets else (),
        text=joined([rest, *unseen, *body.names]),
        headings=tuple(dict.fromkeys(body.headings)),
    )


def _take_all(members: Sequence[Member], context: Context) -> None:
    for member in members:
        if not context.take(member):
            break


def _may_be_a_scan(picture: Member, context: Context) -> bool:
    """Returns whether a picture beside text has the shape of a page, or shows lines of writing."""
    # Most documents have no picture.
    from docbarge.formats.image import dimensions, small_copy
    from docbarge.formats.ocr.writing import shows_writing

    context.beat()
    try:
        with picture.open() as stream:
            short, long = sorted(dimensions(stream))
            if short >= _MIN_SIDE and _MIN_RATIO <= long / short <= _MAX_RATIO:
                return True
            grey = small_copy(stream) if short * long >= _MIN_PIXELS else None
    except DAMAGE:
        return False
    return grey is not None and shows_writing(grey, _MIN_LINES)

"""Objects that PDFium has no call for, picked from the file's bytes where they lie uncompressed."""

import re

from docbarge.extract.pdf.source import PdfSource

_MAX_SIZE = 128 * 1024
_METADATA = re.compile(rb"/Metadata\s+(\d+)\s+(\d+)\s+R")
_STREAM = re.compile(rb"(.*?)stream\r?\n(.*)endstream", re.DOTALL)


def named_in_trailer(source: PdfSource, key: bytes) -> bytes:
    """The object that the latest trailer gives for a key such as `/Info`, or nothing."""
    pattern = re.compile(key + rb"\s+(\d+)\s+(\d+)\s+R")
    references = (pattern.match(source.at(position, 40)) for position in source.find_backwards(key))
    reference = next(filter(None, references), None)
    return _object(source, reference) if reference else b""


def plain_xmp(source: PdfSource) -> bytes | None:
    """The packet that the catalog names. None if there may be one that this cannot reach."""
    # A stream's dictionary is never compressed, so a file with a packet shows this name.
    if next(source.find_backwards(b"/Metadata"), None) is None:
        return b""
    catalog = named_in_trailer(source, b"/Root")
    if b"/Catalog" not in catalog:
        return None
    if not (reference := _METADATA.search(catalog)):
        return None if b"/Metadata" in catalog else b""
    stream = _STREAM.match(_object(source, reference))
    return stream[2] if stream and b"/Filter" not in stream[1] else None


def _object(source: PdfSource, reference: re.Match[bytes]) -> bytes:
    for position in source.find_backwards(b"%b %b obj" % reference.groups()):
        if position and not source.at(position - 1, 1).isdigit():
            return bytes(source.at(position, _MAX_SIZE).partition(b"endobj")[0])
    return b""

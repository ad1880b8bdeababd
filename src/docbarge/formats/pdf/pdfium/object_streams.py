"""Reads the compressed streams in which a PDF may keep its small objects."""

import re
import zlib

from docbarge.formats.pdf.document import PdfSource

MARK = b"/ObjStm"

_MAX_DICTIONARY = 500  # bytes on either side of the mark
_START = re.compile(rb"%b.{0,%d}?stream\r?\n" % (MARK, _MAX_DICTIONARY), re.DOTALL)
_FIRST = re.compile(rb"/First\s+(\d{1,9})")
_NUMBER_AND_OFFSET = re.compile(rb"\s*(\d{1,10})\s+(\d{1,10})\s")
_MAX_PACKED = 256 << 10
_MAX_UNPACKED = 16 << 20
_BLOCK = 16 << 10


def unpacked(content: memoryview) -> bytes:
    """Returns the stream whose mark starts `content`, or b"" if it is encrypted, damaged or too long."""
    if not (start := _START.match(content)):
        return b""
    inflater, objects = zlib.decompressobj(), b""
    for position in range(start.end(), len(content), _BLOCK):
        try:
            objects += inflater.decompress(content[position : position + _BLOCK], _MAX_UNPACKED)
        except zlib.error:
            break
        if len(objects) >= _MAX_UNPACKED:
            break
        if inflater.eof:
            # It starts with numbers. If it does not, it uses a predictor or another filter.
            return objects if _NUMBER_AND_OFFSET.match(objects) else b""
    return b""


def compressed_object(source: PdfSource, number: int) -> bytes:
    """Returns an object from the last stream that has it, or b""."""
    for position in source.find_backwards(MARK):
        before = source.at(max(0, position - _MAX_DICTIONARY), min(position, _MAX_DICTIONARY))
        content = source.at(position, _MAX_PACKED)
        first = _FIRST.search(before.rpartition(b"obj")[2] + content[:_MAX_DICTIONARY])
        if first and (objects := unpacked(memoryview(content))):
            start = int(first[1])
            offsets = {int(key): int(at) for key, at in _NUMBER_AND_OFFSET.findall(objects[:start] + b" ")}
            if number in offsets:
                end = min((at for at in offsets.values() if at > offsets[number]), default=len(objects))
                return objects[start + offsets[number] : start + end]
    return b""

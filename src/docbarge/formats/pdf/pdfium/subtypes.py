"""Checks from a PDF's bytes whether it could contain any image, comment, form field or file annotation.

In most files the only annotations are links, often thousands of them. Loading each one to find that out adds
about a tenth to the CPU time, and a third to the memory.
"""

import re
import zlib

# Matches any subtype except those of links, fonts, pictures and metadata. It may belong to an annotation.
_OTHER_SUBTYPE = re.compile(
    rb"/Subtype(?!\s*/(?:Link|Form|Image|XML|(?:MM|CIDFont)?Type[0-3]C?|TrueType|OpenType)[\s/>])"
)
_IMAGE = re.compile(rb"/Image\b")
_OBJECT_STREAM = re.compile(rb"/ObjStm.{0,500}?stream\r?\n", re.DOTALL)
_MAX_UNPACKED = 16 << 20
_BLOCK = 16 << 10


def has_images(content: memoryview) -> bool:
    """An image's dictionary is never compressed or encrypted. Inline images have none."""
    return bool(_IMAGE.search(content))


def has_only_links(content: memoryview) -> bool:
    """Returns True only if the bytes prove that the file has no annotations other than links.

    An encrypted or damaged object stream leaves that in doubt, so it gives False.
    """
    if _OTHER_SUBTYPE.search(content):
        return False
    for mark in re.finditer(b"/ObjStm", content):
        start = _OBJECT_STREAM.match(content, mark.start())
        objects = _unpacked(content[start.end() :]) if start else b""
        # An object stream starts with numbers. If it does not, it uses a predictor or another filter.
        if not re.match(rb"\s*\d+\s+\d+\s", objects) or _OTHER_SUBTYPE.search(objects):
            return False
    return True


def _unpacked(packed: memoryview) -> bytes:
    inflater, objects = zlib.decompressobj(), b""
    for start in range(0, len(packed), _BLOCK):
        try:
            objects += inflater.decompress(packed[start : start + _BLOCK], _MAX_UNPACKED)
        except zlib.error:
            break
        if len(objects) >= _MAX_UNPACKED:
            break
        if inflater.eof:
            return objects
    return b""

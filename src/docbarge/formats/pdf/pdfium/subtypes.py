"""Whether a file can hold a comment, a form field or a pinned file at all.

Most files have only links, often thousands. Loading each to see that costs a twentieth of the reading.
"""

import re
import zlib

# Links, fonts, pictures and metadata. Whatever else has a subtype may be an annotation.
_OTHER_SUBTYPE = re.compile(
    rb"/Subtype(?!\s*/(?:Link|Form|Image|XML|(?:MM|CIDFont)?Type[0-3]C?|TrueType|OpenType)[\s/>])"
)
_OBJECT_STREAM = re.compile(rb"/ObjStm.{0,500}?stream\r?\n", re.DOTALL)
_MAX_UNPACKED = 16 << 20
_BLOCK = 16 << 10


def has_only_links(content: memoryview) -> bool:
    """False wherever the bytes leave doubt, as an encrypted or damaged object stream does."""
    if _OTHER_SUBTYPE.search(content):
        return False
    for mark in re.finditer(b"/ObjStm", content):
        start = _OBJECT_STREAM.match(content, mark.start())
        objects = _unpacked(content[start.end() :]) if start else b""
        # The stream starts with numbers. After a predictor or another filter, it would not.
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

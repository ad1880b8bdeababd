"""The Info dictionary.

PDFium gives the value for a key but cannot list the keys, so likely ones are picked from the file's bytes.
That finds none when the dictionary is compressed, and a wrong one merely has no value.
"""

import re
from typing import Any

import pypdfium2.raw as api

from docbarge.extract.pdf.pdfium.strings import fetch_string
from docbarge.extract.pdf.source import Source

_STANDARD = (
    b"Title",
    b"Author",
    b"Subject",
    b"Keywords",
    b"Creator",
    b"Producer",
    b"CreationDate",
    b"ModDate",
)
_MAX_SIZE = 128 * 1024
_REFERENCE = re.compile(rb"/Info\s+(\d+)\s+(\d+)\s+R")
_NAME = re.compile(rb"/([^\0\s/()<>\[\]{}%]+)")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")


def info_of(document: Any, source: Source) -> dict[str, str]:
    names = _NAME.findall(_info_object(source))
    keys = {*_STANDARD, *(_ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), name) for name in names)}
    return {
        key.decode(errors="replace"): fetch_string(api.FPDF_GetMetaText, document, key)
        for key in sorted(keys)
    }


def _info_object(source: Source) -> bytes:
    references = (_REFERENCE.match(source.at(position, 40)) for position in source.find_backwards(b"/Info"))
    if reference := next(filter(None, references), None):
        for position in source.find_backwards(b"%b %b obj" % reference.groups()):
            if position and not source.at(position - 1, 1).isdigit():
                return bytes(source.at(position, _MAX_SIZE).partition(b"endobj")[0])
    return b""

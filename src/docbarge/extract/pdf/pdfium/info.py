"""The Info dictionary.

PDFium gives the value for a key but cannot list the keys, so likely ones are picked from the file's bytes.
That finds none when the dictionary is compressed, and a wrong one merely has no value.
"""

import re
from typing import Any

import pypdfium2.raw as api

from docbarge.extract.pdf.pdfium.objects import named_in_trailer
from docbarge.extract.pdf.pdfium.strings import fetch_string
from docbarge.extract.pdf.source import PdfSource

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
_NAME = re.compile(rb"/([^\0\s/()<>\[\]{}%]+)")
_ESCAPE = re.compile(rb"#([0-9A-Fa-f]{2})")


def info_of(document: Any, source: PdfSource) -> dict[str, str]:
    names = _NAME.findall(named_in_trailer(source, b"/Info"))
    keys = {*_STANDARD, *(_ESCAPE.sub(lambda match: bytes([int(match[1], 16)]), name) for name in names)}
    return {
        key.decode(errors="replace"): fetch_string(api.FPDF_GetMetaText, document, key)
        for key in sorted(keys)
    }

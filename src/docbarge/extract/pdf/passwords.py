"""Opening a locked PDF."""

import codecs
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from docbarge.extract.context import Context
from docbarge.extract.reading import Locked

OpenedPdf = TypeVar("OpenedPdf")


def unlock(open_with: Callable[[bytes], OpenedPdf], context: Context) -> OpenedPdf:
    with suppress(Locked):
        return open_with(b"")
    for password in context.passwords():
        for spelling in dict.fromkeys(_spellings(password)):
            context.beat()
            with suppress(Locked):
                return open_with(spelling)
    raise Locked


def _spellings(password: str) -> Iterator[bytes]:
    """The key is made from bytes, and programs differ in which bytes they make of the same letters."""
    from pdfminer.utils import PDFDocEncoding

    for form in ("NFC", "NFKC", "NFD"):
        text = unicodedata.normalize(form, password)
        for encoding in ("utf-8", "cp1252"):
            with suppress(UnicodeError):
                yield text.encode(encoding)
        with suppress(UnicodeError):
            yield codecs.charmap_encode(text, "strict", codecs.charmap_build(PDFDocEncoding))[0]

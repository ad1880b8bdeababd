"""What an engine makes of a PDF."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol

from docbarge.extract.context import Member

LOST_ATTACHMENT = "the PDF names this file, but its content is missing or damaged"


class Unopenable(Exception):
    """The engine finds no document in the file."""


class Condition(Enum):
    READ = auto()
    BLANK = auto()  # no text and no image, which is also how PDFium shows a page whose content is lost
    SPACED = auto()  # a space between the letters of each word
    GARBLED = auto()  # glyph codes that stand for no known characters
    SCANNED = auto()
    DAMAGED = auto()
    OCR_FAILED = auto()
    ILLEGIBLE = auto()


@dataclass(frozen=True)
class Page:
    condition: Condition
    text: str = ""  # flattened
    notes: Sequence[str] = ()  # comments and form values, as found


class PdfDocument(Protocol):
    """Pages count from 0, and can be read in any order."""

    page_count: int
    is_dynamic_form: bool  # its pages are only a stand-in for an XFA form
    has_all_pages: bool  # false if the list of pages is lost, so that nobody knows how many are missing

    def page(self, index: int) -> Page: ...

    def info(self) -> Mapping[str, str]: ...

    def xmp(self) -> bytes:
        """The document's own packet, never that of a picture in it."""

    def attachments(self) -> Iterator[Member]:
        """The document's files, then those pinned to the pages that were read."""

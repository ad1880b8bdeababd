"""What a format's reader gives back. It depends on the file's bytes alone, never on its path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from docbarge.records import Status

# A reader calls this whenever it advances, so that a long document does not time out.
Heartbeat = Callable[[], None]


class PdfEngine(StrEnum):
    PDFIUM = "pdfium"
    PDFMINER = "pdfminer"


class Cause(StrEnum):
    """The first words of a failed record's `error`."""

    CORRUPT = "corrupt"
    TIMEOUT = "timeout"
    CRASHED = "crashed"
    MEMORY = "memory"
    TOO_LARGE = "too large"
    UNREADABLE = "unreadable"
    NO_READER = "no reader"


class Locked(Exception):
    """No password fits. A reader may raise this, and so may a member's stream."""


class ReadFailure(Exception):
    """Nothing can be read. A reader may raise this, and so may a member's stream."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail


class OcrPage(NamedTuple):
    """What OCR saw on one page. It is stored apart from the reading, so it outlives the reader's version."""

    text: str  # flattened
    version: str  # of OCR, with its language
    is_illegible: bool = False
    is_from_record: bool = False  # it is a stored page's whole text, so it holds the page's own words too
    is_guess: bool = False  # OCR may never have seen the page, so it counts only if the page is a scan


@dataclass(frozen=True)
class Reading:
    """Text is flattened, and every other value is one line."""

    status: Status
    error: str = ""
    pages: Sequence[str] = ()  # empty for a page with no text
    text: str = ""  # of a format that has no pages
    title: str = ""  # only a usable one
    author: str = ""
    description: str = ""
    keywords: Sequence[str] = ()
    headings: Sequence[str] = ()
    created: str = ""  # ISO 8601
    meta: Mapping[str, str | list[str]] = field(default_factory=dict)  # raw, under lower-case keys
    captured: Mapping[str, list[str]] = field(default_factory=dict)  # by the names that --capture gave
    type: str = ""  # where the reader knows better than the first look did
    scans: int = 0  # pages that wait for OCR
    ocr_failures: int = 0  # pages on which it failed
    ocr: Mapping[int, OcrPage] = field(default_factory=dict)  # by page, counted from 0
    cut: bool = False  # the reader stopped at the text limit, and there was more

    @classmethod
    def failure(cls, cause: Cause, detail: str, mime: str = "") -> "Reading":
        return cls(Status.FAILED, f"{cause}: {detail}", type=mime)

"""What a format's reader is given, and what it gives back.

A reader is a function from an open file and a `Context` to a `Reading`. It never sees the file's path.
"""

import errno
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from itertools import groupby
from typing import IO, NamedTuple

from docbarge.records import Cause, Status

# A reader calls this whenever it advances, so that a long document does not time out.
Heartbeat = Callable[[], None]

MAX_TEXT = 32 << 20
# Raise this when the same picture would give other words. Every scan then goes through OCR again.
OCR_VERSION = 1

_MAX_RANGES_NAMED = 20
ILLEGIBLE = "OCR reads little; check --ocr-language for"


class PdfEngine(StrEnum):
    PDFIUM = "pdfium"
    PDFMINER = "pdfminer"


class Locked(Exception):
    """No password fits. A reader may raise this, and so may a member's stream."""


class ReadFailure(Exception):
    """Nothing can be read. A reader may raise this, and so may a member's stream."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail = cause, detail


def is_disk_error(error: BaseException) -> bool:
    """Whether the file could not be read at all, as opposed to holding bytes that a library chokes on.

    Libraries raise OSError too, with no number; and a corrupt offset makes a seek invalid.
    """
    return isinstance(error, OSError) and error.errno not in (None, errno.EINVAL)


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
    cause: Cause | None = None  # of a failure
    cut: bool = False  # the reader stopped at the text limit, and there was more

    @classmethod
    def failure(cls, cause: Cause, detail: str, mime: str = "") -> "Reading":
        return cls(Status.FAILED, f"{cause}: {detail}", type=mime, cause=cause)


@dataclass(frozen=True)
class ReaderOptions:
    """The settings that readers obey."""

    pdf_engine: PdfEngine = PdfEngine.PDFIUM
    metatags: Sequence[str] = ()  # of HTML pages: lower-case names; none means all
    select: str = ""  # CSS
    capture: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by field: CSS, or CSS@attribute
    ocr_always: bool = False
    ocr_is_off: bool = False
    ocr_language: str = "eng"  # as Tesseract takes it: eng+deu
    max_text: int = MAX_TEXT  # bytes of UTF-8

    @cached_property
    def ocr_version(self) -> str:
        return f"{version_of(self.ocr_language)}.{OCR_VERSION}"


def version_of(setting: object) -> str:
    return hashlib.sha256(ascii(setting).encode()).hexdigest()[:8]


class SettingKey(StrEnum):
    """A setting that only some files depend on. When it changes, just those are read again."""

    PDF_ENGINE = "pdf"
    HTML = "html"
    OCR_ALWAYS = "always"
    OCR_OFF = "never"
    TIKA = "tika"  # whether it is installed
    PASSWORDS = "passwords"
    PATTERNS = "patterns"
    MAX_FILE_SIZE = "size"
    MAX_TEXT = "text"


@dataclass(frozen=True)
class Member:
    """A file inside a container."""

    name: str  # as the container spells it, folders and all. It never names anything on disk
    open: Callable[[], AbstractContextManager[IO[bytes]]]  # the stream need not seek
    size: int | None = None  # unpacked, if the container tells
    modified: str = ""  # ISO 8601
    type: str = ""  # the MIME type that the container claims
    charset: str = ""  # likewise
    integral: bool = False  # the container's own content, as a mailbox's message is: --include passes it


@dataclass
class Context:
    """Ask for a setting only where it decides the result: `uses` notes each one that was asked for."""

    type: str
    name: str = ""  # only for naming the member of a compressed file
    charset: str = ""  # claimed by the mail or other container that held the file
    options: ReaderOptions = field(default_factory=ReaderOptions)
    may_ocr: bool = False  # true in the second pass. In the first, a reader only counts its scans
    known_passwords: Callable[[], Sequence[str]] = tuple
    beat: Heartbeat = lambda: None
    cores: Callable[[], int] = lambda: 1  # that this file may use now. It grows as other workers fall idle
    # Reads a member and records it, whatever goes wrong with it. False says that a limit is reached: stop.
    take: Callable[[Member], bool] = lambda member: True
    # For a file whose name or text would join this document's own. False says that it is excluded.
    admits: Callable[[str], bool] = lambda name: True
    earlier_ocr: Mapping[int, OcrPage] = field(default_factory=dict)  # of the same content, by page
    uses: set[SettingKey] = field(default_factory=set)
    ocr_versions: set[str] = field(default_factory=set)  # that the reading's pages have been through

    @property
    def max_text(self) -> int:
        """A reader may stop once it has this many bytes of text, and then says `cut`. It need not."""
        return self.options.max_text

    def pdf_engine(self) -> PdfEngine:
        self.uses.add(SettingKey.PDF_ENGINE)
        return self.options.pdf_engine

    def html_options(self) -> ReaderOptions:
        self.uses.add(SettingKey.HTML)
        return self.options

    def ocr_always(self) -> bool:
        self.uses.add(SettingKey.OCR_ALWAYS)
        return self.options.ocr_always

    def passwords(self) -> Sequence[str]:
        """Those to try on this file, once it has turned out to be locked."""
        self.uses.add(SettingKey.PASSWORDS)
        return self.known_passwords()


def name_faults(faults: Mapping[str, Iterable[int]]) -> list[str]:
    """As in `cannot read pages 2, 5-9`, for each fault that has pages. The indices count from 0."""
    numbers = {fault: sorted(index + 1 for index in indices) for fault, indices in faults.items()}
    return [f"{fault} {_name_pages(pages)}" for fault, pages in numbers.items() if pages]


def _name_pages(numbers: list[int]) -> str:
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    if len(ranges) > _MAX_RANGES_NAMED:
        ranges[_MAX_RANGES_NAMED:] = [f"... ({len(numbers)} in all)"]
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}"

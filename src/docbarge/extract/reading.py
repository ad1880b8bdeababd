"""What a format's reader gives back. It depends on the file's bytes alone, never on its path."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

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
    UNREADABLE = "unreadable"
    NO_READER = "no reader"


@dataclass(frozen=True)
class Reading:
    status: Status
    error: str = ""
    pages: Sequence[str] = ()  # each already flattened; empty for a page with no text
    title: str = ""  # only a usable one
    author: str = ""
    description: str = ""
    keywords: Sequence[str] = ()
    created: str = ""  # ISO 8601
    meta: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def failure(cls, cause: Cause, detail: str) -> "Reading":
        return cls(Status.FAILED, f"{cause}: {detail}")

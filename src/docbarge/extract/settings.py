"""What a user can choose about extraction."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from docbarge.extract.reading import PdfEngine

# Raise this when the same file would give another record, so that every file is read again.
READER_VERSION = 1


@dataclass(frozen=True)
class Settings:
    """What shapes records. A record folder remembers these, and None keeps the remembered value."""

    include: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    hidden: bool | None = None
    follow_links: bool | None = None
    pdf_engine: str | None = None
    path_prefix: str | None = None  # recorded in place of the archive's own path

    def over(self, remembered: Mapping[str, Any]) -> "Settings":
        known = {option.name: remembered.get(option.name) for option in fields(self)}
        return Settings(**known | self.chosen())

    def chosen(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def engine(self) -> PdfEngine:
        return PdfEngine(self.pdf_engine or PdfEngine.PDFIUM)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Limits:
    """What one run may spend."""

    workers: int = field(default_factory=cores)
    timeout: float = 120  # seconds without progress on one file
    max_memory: int = 2048  # MB for one worker
    max_attempts: int = 3  # at a file that fails for a cause that may pass
    retry_failed: bool = False
    time_limit: float | None = None  # seconds after which no more files are begun

    @property
    def per_file(self) -> str:
        """A file that failed under other limits is worth another try."""
        return f"{self.timeout:g}/{self.max_memory}"

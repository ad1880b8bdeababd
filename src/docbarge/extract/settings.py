"""What a user can choose about extraction."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any


class Ocr(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


@dataclass(frozen=True)
class Settings:
    """What shapes records. A record folder remembers these, and None keeps the remembered value."""

    include: Sequence[str] | None = None
    exclude: Sequence[str] | None = None
    hidden: bool | None = None
    follow_links: bool | None = None
    path_prefix: str | None = None  # recorded in place of the archive's own path
    pdf_engine: str | None = None
    ocr: str | None = None
    ocr_language: str | None = None
    passwords: str | None = None  # the file that holds them
    metatags: Sequence[str] | None = None
    select: str | None = None
    constants: Sequence[str] | None = None  # NAME=VALUE
    fields: Sequence[str] | None = None  # NAME=KEY
    capture: Sequence[str] | None = None  # NAME=CSS
    max_file_size: int | None = None  # bytes; 0 for no limit
    max_text: int | None = None  # bytes

    def over(self, remembered: Mapping[str, Any]) -> "Settings":
        known = {name: remembered.get(name) for name in asdict(self)}
        return Settings(**known | self.chosen())

    def chosen(self) -> dict[str, Any]:
        """As JSON gives them back."""
        given = ((name, value) for name, value in asdict(self).items() if value is not None)
        return {name: list(value) if isinstance(value, tuple) else value for name, value in given}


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

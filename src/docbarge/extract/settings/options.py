"""The settings and limits that a user can choose for extraction."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from typing import Any

from docbarge.arguments import as_list, as_text, wrong_type
from docbarge.errors import UsageError
from docbarge.formats.api import PdfEngine


class OcrMode(StrEnum):
    AUTO = "auto"
    ALWAYS = "always"
    NEVER = "never"


_LISTS = ("include", "exclude", "drop_exclude", "metatags", "constants", "fields", "capture", "enrich")
_SWITCHES = ("hidden", "follow_links")
_SIZES = ("max_file_size", "max_text")
_CHOICES: dict[str, list[str]] = {"pdf_engine": list(PdfEngine), "ocr": list(OcrMode)}


@dataclass(frozen=True)
class Settings:
    """The options that affect records. A record folder remembers them; None keeps the remembered value."""

    include: Sequence[str] | None = None
    exclude: Sequence[str] | None = None  # added to the remembered ones; "" removes them all
    hidden: bool | None = None
    follow_links: bool | None = None
    path_prefix: str | None = None  # recorded in place of the archive's own path
    pdf_engine: str | None = None
    ocr: str | None = None
    ocr_language: str | None = None
    passwords: str | None = None  # the path of the password file
    metatags: Sequence[str] | None = None
    select: str | None = None
    constants: Sequence[str] | None = None  # NAME=VALUE
    fields: Sequence[str] | None = None  # NAME=KEY
    capture: Sequence[str] | None = None  # NAME=CSS
    max_file_size: int | None = None  # bytes; 0 for no limit
    max_text: int | None = None  # bytes
    drop_exclude: Sequence[str] | None = None  # remembered exclusions to remove
    manifest: str | None = None  # the path of a table of own fields
    share_root: str | None = None  # where a mounted share begins; the permissions above it do not count
    enrich: Sequence[str] | None = None  # NAME or no-NAME; added to the remembered ones
    charset: str | None = None  # of texts that have too few letters to tell
    model: str | None = None  # for the enricher `meaning`: a name on huggingface.co, or a folder

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                object.__setattr__(self, name, _checked(name, value))

    def chosen(self) -> dict[str, Any]:
        """Returns the settings that are not None, in the form that they have when read back from JSON."""
        return {name: value for name, value in asdict(self).items() if value is not None}


def _checked(name: str, value: object) -> object:
    if name in _LISTS:
        return as_list(name, value)
    if name in _SWITCHES:
        if not isinstance(value, bool):
            raise wrong_type(name, "True or False", value)
        return value
    if name in _SIZES:
        if type(value) is not int:
            raise wrong_type(name, "a whole number of bytes", value)
        return value
    text = as_text(name, value)
    if text and text not in _CHOICES.get(name, [text]):
        raise UsageError(f"{name} must be one of {', '.join(_CHOICES[name])}, not {text!r}.")
    return text


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Limits:
    """The limits on one run's processes, time, memory and retries."""

    workers: int = field(default_factory=cores)
    timeout: float = 120  # seconds without progress on one file
    max_memory: int = 2048  # MB for one worker
    max_attempts: int = 3  # for a file whose failure may be transient
    retry_failed: bool = False
    time_limit: float | None = None  # seconds after which no more files are started

    @property
    def per_file(self) -> str:
        """The per-file limits as a string. A file that failed under different limits is retried."""
        return f"{self.timeout:g}/{self.max_memory}"

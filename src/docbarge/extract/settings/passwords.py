"""The password file. Each line is a password, or a path pattern followed by a tab and a password."""

import os
import re
import unicodedata
from dataclasses import dataclass, field

from docbarge.charsets import decode
from docbarge.errors import UsageError
from docbarge.sources.patterns import Patterns, as_patterns

_MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Passwords:
    entries: tuple[tuple[Patterns, str], ...] = field(default=(), repr=False)

    @property
    def has_patterns(self) -> bool:
        return any(pattern for pattern, _ in self.entries)

    def to_try(self, relative: str) -> list[str]:
        """Returns the passwords for a file or member: those whose pattern matches, then those with none."""
        fitting = [text for pattern, text in self.entries if pattern and pattern.covers(relative)]
        general = [text for pattern, text in self.entries if not pattern]
        # Try variants too: surrounding spaces may be part of a password or a typing error, and keyboards
        # differ in how they encode accents.
        spellings = (
            spelling
            for text in fitting + general
            for spelling in (text, *(unicodedata.normalize(form, text.strip()) for form in ("NFC", "NFD")))
        )
        return list(dict.fromkeys(spellings))


def read_passwords(file: str, archive: str) -> Passwords:
    try:
        with open(file, "rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(
            f"cannot read the passwords in {file}: {error.strerror}. "
            "Name the file again with --passwords, or give --passwords '' to do without."
        ) from None
    if len(content) > _MAX_BYTES:
        raise UsageError(f"{file} has over 1 MB. Is it a file of passwords?")
    entries = []
    for number, line in enumerate(re.split("\r\n|\r|\n", decode(content)), 1):
        pattern, _, password = line.rstrip("\t").rpartition("\t")
        if password.strip():
            try:
                entries.append((Patterns(as_patterns([pattern.strip()], archive) or ()), password))
            except UsageError:  # replaced, since its message would quote what may be a password
                raise UsageError(
                    f"{file}, line {number}: what stands before the tab is no pattern."
                ) from None
    return Passwords(tuple(entries))


def passwords_version(file: str | None) -> str:
    """Returns a value that changes when the file does. It is stored, so it is not a hash of the passwords."""
    try:
        info = os.stat(file or "")
    except OSError:
        return ""
    return f"{info.st_size}/{info.st_mtime_ns}/{info.st_ctime_ns}"

"""An archive's claim on an index: which documents are its own to delete."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docbarge.elastic.indices import Index, Listed
from docbarge.errors import UsageError
from docbarge.records import read_exactly, spell_exactly

_NARROWING = ("include", "exclude")


@dataclass(frozen=True)
class Claim:
    root: str
    place: str
    settings: Mapping[str, Any]  # those that the record folder remembers

    @property
    def listed(self) -> Listed:
        patterns = {option: list(self.settings[option]) for option in _NARROWING if self.settings.get(option)}
        return Listed(self.root, spell_exactly(self.place), patterns)

    def is_listed_as(self, archive: Listed) -> bool:
        return (archive.root, archive.records) == (self.root, spell_exactly(self.place))

    def roots(self, index: Index) -> list[str]:
        return sorted({self.root, *(archive.root for archive in self.covered(index))})

    def covered(self, index: Index | None) -> list[Listed]:
        """The listed archives that this one answers for: itself and those inside it. Raises if it may not."""
        listed = index.archives if index else []
        for archive in listed:
            if archive.root != self.root and inside(self.root, archive.root):
                raise UsageError(
                    f"{self.root} lies inside {archive.root}, which the index already holds. "
                    f"Load {archive.root}, or use another --index."
                )
        covered = [archive for archive in listed if inside(archive.root, self.root)]
        for archive in covered:
            for option in sorted(archive.patterns.keys() - self.settings.keys()):
                given = shlex.join(word for one in archive.patterns[option] for word in (f"--{option}", one))
                raise UsageError(
                    f"the index holds {archive.root} as loaded with {given}, from the records in "
                    f"{archive.records}. These records know of no --{option}: give it again, or give "
                    f"--{option} '' to take everything."
                )
        return covered


def inside(inner: str, outer: str) -> bool:
    return f"{read_exactly(inner)}/".startswith(f"{read_exactly(outer).rstrip('/')}/")

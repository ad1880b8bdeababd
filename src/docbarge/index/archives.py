"""An archive's claim on an index: which documents are its own to delete."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from docbarge.elastic.indices import Index, Listed
from docbarge.errors import UsageError
from docbarge.parts.folder import Marker
from docbarge.records import read_exactly, spell_exactly

_NARROWING = ("include", "exclude")


@dataclass(frozen=True)
class Claim:
    root: str
    place: str
    settings: Mapping[str, Any]  # those that the record folder remembers
    folder: str  # where the files are, which is not the root under a path prefix

    @classmethod
    def of(cls, marker: Marker, place: str) -> "Claim":
        return cls(marker.root, place, marker.settings, marker.archives[-1])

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
            if archive.root == self.folder != self.root:
                raise UsageError(
                    f"the index holds {self.folder} without a path prefix, and would hold it twice. "
                    "Take that out first, with `docbarge forget`."
                )
        covered = [archive for archive in listed if inside(archive.root, self.root)]
        for archive in covered:
            if forgotten := self._forgotten(archive):
                raise UsageError(
                    f"the index holds {archive.root} as loaded with {shlex.join(forgotten)}, from the "
                    f"records in {archive.records}. This load would take in what that left out. Give the "
                    f"same, or first `docbarge forget` that archive."
                )
        return covered

    def _forgotten(self, archive: Listed) -> list[str]:
        """Options of the listed archive that this load lacks. An empty pattern drops them on purpose."""
        below = read_exactly(archive.root).removeprefix(read_exactly(self.root).rstrip("/")).rstrip("/")
        forgotten = []
        for option, theirs in archive.patterns.items():
            # A pattern with a slash before its end starts from its archive's own folder.
            moved = [f"{below}/{p.lstrip('/')}" if below and "/" in p.rstrip("/") else p for p in theirs]
            ours = self.settings.get(option)
            if ours is None:
                forgotten += [word for pattern in moved for word in (f"--{option}", pattern)]
            elif ours and not self.is_listed_as(archive):
                kept = set(moved) <= set(ours) if option == "exclude" else set(ours) <= set(moved)
                forgotten += [word for pattern in moved for word in (f"--{option}", pattern) if not kept]
        return forgotten


def inside(inner: str, outer: str) -> bool:
    return f"{read_exactly(inner)}/".startswith(f"{read_exactly(outer).rstrip('/')}/")

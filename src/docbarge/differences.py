"""The ways in which files, records and an index can disagree."""

from dataclasses import dataclass
from enum import StrEnum


class DifferenceKind(StrEnum):
    NOT_EXTRACTED = "not extracted"
    CHANGED = "changed since"
    UNREADABLE = "unreadable"
    DAMAGED = "damaged part"
    NOT_INDEXED = "not indexed"
    STALE = "stale"
    ORPHANED = "orphaned"


class Needs(StrEnum):
    """An option without which a run does not mend a difference."""

    DEEP = "deep"
    FORCE = "force"


@dataclass(frozen=True)
class Difference:
    kind: DifferenceKind
    path: str  # spelled exactly
    detail: str
    needs: Needs | None = None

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
    RESTRICTED = "restricted"


class Needs(StrEnum):
    """An option that a run needs in order to fix a difference."""

    DEEP = "deep"
    FORCE = "force"


@dataclass(frozen=True)
class Difference:
    """One disagreement between the files, the records and the index."""

    kind: DifferenceKind
    path: str  # in the form that `encode_path` returns
    detail: str
    needs: Needs | None = None

"""The ways in which files, records and an index can disagree."""

from dataclasses import dataclass
from enum import StrEnum


class Kind(StrEnum):
    NOT_EXTRACTED = "not extracted"
    CHANGED = "changed since"
    UNREADABLE = "unreadable"
    DAMAGED = "damaged part"
    NOT_INDEXED = "not indexed"
    STALE = "stale"
    ORPHANED = "orphaned"


@dataclass(frozen=True)
class Difference:
    kind: Kind
    path: str  # spelled exactly
    detail: str
    deep: bool = False  # only a look at the content finds it

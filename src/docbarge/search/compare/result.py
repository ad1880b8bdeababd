"""What a comparison finds. `a` and `b` are always the first and the second index."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Key(StrEnum):
    """What makes two documents counterparts."""

    ID = "id"
    FILE = "file"


class MismatchKind(StrEnum):
    ONLY_A = "only_a"
    ONLY_B = "only_b"
    CHANGED = "changed"
    REPEATED = "repeated"  # several documents of one index have the key


class Origin(StrEnum):
    GIVEN = "given"
    COMMON = "common"
    RARE = "rare"
    PHRASE = "phrase"


class Agreement(StrEnum):
    SAME = "same"
    SCORES = "scores"  # scores differ, but not the order, or not beyond what term statistics explain
    ORDER = "order"
    HITS = "hits"

    @property
    def is_difference(self) -> bool:
        return self in (Agreement.ORDER, Agreement.HITS)


@dataclass(frozen=True)
class SideSummary:
    name: str
    server: str
    indices: tuple[str, ...]  # behind the name
    documents: int
    shards: int
    deleted: int | None  # overwritten or deleted, and not yet merged away, in all copies. Needs `monitor`
    refreshed: bool


@dataclass(frozen=True)
class DefinitionDifference:
    """A field's mapping, or an analyzer or a part of one. None is for a side that lacks it."""

    name: str
    a: Any
    b: Any


@dataclass(frozen=True)
class FieldDifference:
    """Each side's value, or an excerpt of it. None is for a side that lacks the field."""

    field: str
    a: str | None
    b: str | None
    offset: int | None = None  # of the first difference, where the values are excerpts


@dataclass(frozen=True)
class WordDifference:
    """How many words of a text B has lost and gained against A, with a few of each."""

    in_a: int
    lost: int
    gained: int
    first_lost: tuple[str, ...]
    first_gained: tuple[str, ...]


@dataclass(frozen=True)
class DocumentDifference:
    kind: MismatchKind
    key: str
    file: str
    copies_a: int
    copies_b: int
    status: str | None = None  # if either side says that the file was not simply read
    fields: tuple[FieldDifference, ...] = ()
    words: WordDifference | None = None


@dataclass(frozen=True)
class DocumentComparison:
    """Counts are of keys, and exact. `differences` has only the first few of each kind."""

    same: bool
    equal: int
    reflowed: int  # of the equal ones: the same words in another layout
    only_a: int
    only_b: int
    changed: int
    repeated: int
    changed_fields: dict[str, int]
    differences: tuple[DocumentDifference, ...]


@dataclass(frozen=True)
class RankedHit:
    id: str
    file: str  # folder and file name, however the index spells them
    path: str
    title: str
    score: float
    other_rank: int | None = None  # from 1, in the other index's ranking


@dataclass(frozen=True)
class Ranking:
    total: int
    hits: tuple[RankedHit, ...]


@dataclass(frozen=True)
class QueryComparison:
    query: str
    origin: Origin
    agreement: Agreement
    reason: str  # empty where they are the same
    overlap: int  # hits that are in both rankings
    rank_biased_overlap: float
    score_gap: float  # the largest, among the hits in both rankings
    a: Ranking
    b: Ranking


@dataclass(frozen=True)
class Comparison:
    """`mappings`, `analyzers` and `documents` are None where only queries were compared."""

    same: bool
    key: Key
    a: SideSummary
    b: SideSummary
    mappings: tuple[DefinitionDifference, ...] | None
    analyzers: tuple[DefinitionDifference, ...] | None
    documents: DocumentComparison | None
    queries: tuple[QueryComparison, ...]
    notes: tuple[str, ...]

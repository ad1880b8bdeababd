"""The summary of an indexing run."""

from dataclasses import dataclass, field

from docbarge.report import JobReport

MAX_NAMED = 1000


@dataclass(frozen=True)
class Refused:
    place: str  # file and line
    path: str  # empty if the line is not a record
    reason: str
    id: str = ""  # empty if the line is not a record

    def __str__(self) -> str:
        return f"{self.place} ({self.path}): {self.reason}" if self.path else f"{self.place}: {self.reason}"


@dataclass(frozen=True)
class Rebuilt:
    index: str  # the new index, which the alias now points to
    other_records: int  # records loaded from the index's other archives
    copied: int  # documents copied from the old index, because they have no usable records


@dataclass
class IndexSummary:
    """The counts from `sent` to `waiting` add up to `records`."""

    server: str
    index: str
    place: str
    records: int = 0  # lines that are not blank
    sent: int = 0  # by the engine
    stragglers: int = 0  # missed by the engine, and sent by the driver
    unchanged: int = 0
    refused: int = 0  # lines that are not records, and documents that the server would not take
    repeated: int = 0  # lines dropped because a later line has the same id
    missing: int = 0  # accepted by the server, yet not in the index as recorded
    skipped: int = 0  # restricted, and the index skips those
    excluded: int = 0  # by the index's exclusions
    waiting: int = 0  # restricted, and not sent until the user chooses; or without permissions
    withdrawn: int = 0  # documents that were deleted because they are restricted or excluded
    deleted: int = 0
    held_back: int = 0  # documents with no record that were not deleted
    damage: list[str] = field(default_factory=list)
    unjudged: list[str] = field(default_factory=list)  # the archives or records that lack permissions
    refusals: list[Refused] = field(default_factory=list)  # the first MAX_NAMED; the reporter gets all
    job: JobReport | None = None
    rebuilt: Rebuilt | None = None
    not_upgraded: str = ""  # why an index of an earlier format could not be upgraded
    seconds: float = 0

    def count_as_sent(self, early: int) -> None:
        """Moves `early` records from `unchanged` to `sent`.

        Records that were sent during extraction are already in the index, so the driver counts them as
        unchanged.
        """
        early = min(early, self.unchanged)
        self.sent += early
        self.unchanged -= early

    def clean(self) -> bool:
        faults = self.refused, self.missing, self.waiting, self.held_back, self.damage, self.unjudged
        return not (any(faults) or self.not_upgraded)

"""The account of an extraction."""

from dataclasses import dataclass, field

from docbarge.records import UNREAD, UnreadFile

MAX_UNREAD = 20.0
FIRST_UNREAD = 5


@dataclass
class ExtractSummary:
    """`read`, `unchanged` and `kept` add up to `files`, and so do the `statuses`."""

    archive: str
    records: str
    files: int = 0
    read: int = 0
    unchanged: int = 0
    kept: int = 0  # not seen or not readable today, so the old record stands
    removed: int = 0
    held_back: int = 0  # of `kept`: gone, but too many to delete without force
    statuses: dict[str, int] = field(default_factory=dict)
    unsupported: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    unreachable: int = 0  # folders that cannot be listed, and recorded files that cannot be read again
    first_unread: list[UnreadFile] = field(default_factory=list)
    seconds: float = 0

    @property
    def unread(self) -> int:
        return sum(self.statuses.get(status, 0) for status in UNREAD)

    def too_many_unread(self, max_unread: float = MAX_UNREAD) -> bool:
        return self.unread * 100 > self.files * max_unread

    def clean(self, max_unread: float = MAX_UNREAD) -> bool:
        return not (self.too_many_unread(max_unread) or self.held_back or self.unreachable)

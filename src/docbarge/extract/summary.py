"""The summary of an extraction."""

from dataclasses import dataclass, field

from docbarge.records import UNREAD, Status, UnreadFile

MAX_UNREAD = 20.0
FIRST_UNREAD = 5


@dataclass
class ExtractSummary:
    """`read`, `moved`, `unchanged` and `kept` add up to `files`. The `statuses` count the `members` too."""

    archive: str
    records: str
    options: list[str] = field(default_factory=list)  # that are in force, as they would be typed
    changes: list[str] = field(default_factory=list)  # that this run made to them
    files: int = 0
    members: int = 0
    read: int = 0
    moved: int = 0  # or copied: the content was known from another path, and so not read again
    unchanged: int = 0  # in content
    restamped: int = 0  # given other own fields, or rid of excluded members, without being opened
    kept: int = 0  # not seen or not readable today, so the old record stands
    pending: int = 0  # left for the next run by the time limit
    ocr_read: int = 0  # files that went through the second pass
    ocr_is_off: bool = False
    ocr_lacks: str = ""  # what to install, if scans wait for it
    removed: int = 0
    held_back: int = 0  # files whose records would go with force
    not_included: int = 0  # of those, because --include no longer takes them or some of their members
    statuses: dict[str, int] = field(default_factory=dict)
    unsupported: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, int] = field(default_factory=dict)
    unreachable: int = 0  # folders that cannot be listed, and recorded files that cannot be read again
    first_unread: list[UnreadFile] = field(default_factory=list)
    seconds: float = 0

    @property
    def unread(self) -> int:
        return count_unread(self.statuses, ocr_is_off=self.ocr_is_off)

    def clean(self, max_unread: float = MAX_UNREAD) -> bool:
        faults = self.held_back or self.unreachable or self.pending
        return not (faults or too_many_unread(self.unread, self.statuses, max_unread))


def unread_statuses(*, ocr_is_off: bool) -> list[Status]:
    return [status for status in UNREAD if not (ocr_is_off and status == Status.NEEDS_OCR)]


def count_unread(statuses: dict[str, int], *, ocr_is_off: bool) -> int:
    return sum(statuses.get(status, 0) for status in unread_statuses(ocr_is_off=ocr_is_off))


def too_many_unread(unread: int, statuses: dict[str, int], max_unread: float) -> bool:
    return unread * 100 > sum(statuses.values()) * max_unread

"""Helpers for readers of containers: passing on members, building the reading, and converting dates."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from docbarge.formats.api import Context, Member, Reading
from docbarge.formats.metadata import iso_date, raw_meta
from docbarge.model.records import Cause, Status
from docbarge.text import escaped, flatten

LINKS = "links"
DEVICES = "devices"

_MAX_NAMED = 1000
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_WINDOWS_EPOCH_SECONDS = -11_644_473_600


class ContainerResult:
    """Passes a container's members to the context, and collects counts and errors for its reading."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._counts = Counter[str]()
        self._hard_links: list[str] = []
        self._faults: dict[str, None] = {}

    def take(self, member: Member) -> bool:
        self._context.beat()
        self._counts["members"] += 1
        return self._context.take(member)

    def leave_out(self, kind: str) -> None:
        self._counts[kind] += 1

    def hard_link(self, name: str) -> None:
        """Skips a hard link but records its name, since the content is in the archive under another name."""
        self.leave_out(LINKS)
        if len(self._hard_links) >= _MAX_NAMED:
            self.fault(f"only its first {_MAX_NAMED:,} hard links are named")
        elif self._context.admits(name):
            self._hard_links.append(escaped(name))

    def fault(self, detail: str) -> None:
        self._faults[detail] = None

    def reading(self, comment: str = "") -> Reading:
        error, text = "; ".join(self._faults), flatten(comment)
        has_content = bool(self._counts["members"] or text)
        if error and not has_content:
            return Reading.failure(Cause.CORRUPT, error)
        counts = [(kind, str(count)) for kind, count in self._counts.items()]
        meta = raw_meta([*counts, *(("hard-links", name) for name in self._hard_links)])
        status = Status.PARTIAL if error else Status.OK if has_content else Status.EMPTY
        return Reading(status, error, text=text, meta=meta)


def unix_date(seconds: float) -> str:
    """Converts a Unix time to ISO 8601. Returns "" if it is invalid, or zero, which means no date."""
    try:
        return iso_date(_UNIX_EPOCH + timedelta(seconds=seconds)) if seconds else ""
    except (OverflowError, ValueError):
        return ""


def windows_date(ticks: int) -> str:
    return unix_date(ticks // 10_000_000 + _WINDOWS_EPOCH_SECONDS) if ticks else ""

"""What an operator wants to know about one run: when it was, how long it took, its counts and its outcome."""

import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum

# A run's counts, in the order in which they are shown.
OF_EXTRACTION = (
    "files members read moved unchanged kept pending removed unread unread_containers unreachable".split()
)
COUNTS = [*OF_EXTRACTION, *"records indexed deleted refused missing waiting held_back".split()]


class RunOutcome(StrEnum):
    CLEAN = "clean"  # exit code 0
    NOT_CLEAN = "not_clean"  # exit code 1
    UNFINISHED = "unfinished"  # it is still running, or its time limit or a signal stopped it
    FAILED = "failed"


@dataclass(frozen=True)
class Run:
    command: str
    started: str  # ISO 8601, in UTC
    seconds: float
    outcome: str
    counts: dict[str, int] = field(default_factory=dict)

    @classmethod
    def since(
        cls, began: float, command: str, outcome: RunOutcome, counts: dict[str, int] | None = None
    ) -> "Run":
        """Describes a run that ends now. `began` is from `time.time`."""
        started = datetime.fromtimestamp(began, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        return cls(command, started, round(time.time() - began, 2), outcome.value, counts or {})

"""For a user who may not refresh an index: noticing writes that were not yet visible."""

import re
import time

from docbarge.elastic.scan import write_count
from docbarge.report import Reporter
from docbarge.search.compare.side import Side

_LONGEST_WAIT = 30.0
_MARGIN = 1.0  # a refresh itself takes time
_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0}


class Watch:
    """Notes what a side shows now, to tell later whether it shows more."""

    def __init__(self, side: Side) -> None:
        self._side, self._since = side, time.monotonic()
        self._state = self._read_state()
        intervals = [_seconds(index.settings.get("refresh_interval", "1s")) for index in side.indices]
        self._interval = max(intervals)

    @property
    def refreshes_soon(self) -> bool:
        return self._interval <= _LONGEST_WAIT

    def has_moved(self, reporter: Reporter) -> bool:
        """Waits until the index has had time to refresh by itself."""
        if self.refreshes_soon:
            with reporter.step(f"Waiting for {self._side.name} to refresh"):
                time.sleep(max(0, self._since + self._interval + _MARGIN - time.monotonic()))
        return self._read_state() != self._state

    def _read_state(self) -> tuple[int, float]:
        return write_count(self._side.server, self._side.name)


def _seconds(interval: str) -> float:
    match = re.fullmatch(r"(\d+)(ms|s|m)", interval)
    return int(match[1]) * _SECONDS[match[2]] if match else float("inf")

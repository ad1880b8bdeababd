"""The files that a run can leave out of its inventory, once it has seen that they have not changed."""

import heapq
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from itertools import repeat

from docbarge.errors import DocbargeError
from docbarge.extract.config import ExtractConfig
from docbarge.extract.part_summaries import PartSummaries, PartSummary, files_in, is_settled, stamp_of
from docbarge.parts.folder import Part, RecordFolder
from docbarge.parts.rows import Row


class SettledFiles:
    """Keeps a stamp in place of the rows of each settled file. That takes 13 bytes of memory.

    A part is closed for as long as its settled files are known only by their stamps and its summary.
    """

    def __init__(self, folder: RecordFolder, summaries: PartSummaries, config: ExtractConfig) -> None:
        self._folder, self._summaries, self._config = folder, summaries, config
        self.closed: dict[Part, PartSummary] = {}
        self._by_part: dict[int, array[int]] = {}
        self._stamps, self._numbers, self._is_seen = array("Q"), array("I"), bytearray()

    def close(self, part: Part) -> Iterator[Row] | None:
        """Closes a part, and returns the rows of its other files. Returns None if it cannot be closed."""
        side = self._folder.side_file(part)
        stored = self._summaries.load(part, side)
        if not (side and stored and stored.summary.is_current(self._config)):
            return None
        self.closed[part], self._by_part[part.number] = stored.summary, stored.stamps
        return (row for start, end in stored.summary.unsettled for row in side.rows_between(start, end))

    def begin_walk(self) -> None:
        numbered = (zip(stamps, repeat(number)) for number, stamps in self._by_part.items())
        for stamp, number in heapq.merge(*numbered):
            self._stamps.append(stamp)
            self._numbers.append(number)
        self._by_part, self._is_seen = {}, bytearray(len(self._stamps))

    def see(self, stamp: int) -> bool:
        """Notes that the walk has found a file. Returns whether it is a settled one that has not changed."""
        place = bisect_left(self._stamps, stamp)
        if place == len(self._stamps) or self._stamps[place] != stamp:
            return False
        self._is_seen[place] = True
        return True

    def with_changes(self) -> list[Part]:
        """Returns the closed parts with a file that the walk did not find as it was."""
        numbers, place = set(), -1
        while (place := self._is_seen.find(0, place + 1)) >= 0:
            numbers.add(self._numbers[place])
        return [part for part in self.closed if part.number in numbers]

    def open(self, part: Part) -> Iterator[tuple[list[Row], bool]]:
        """Yields the rows of each settled file of a closed part, and whether the walk found it unchanged."""
        side = self._folder.side_file(part)
        if not side or side.seal != self.closed.pop(part).seal:
            raise DocbargeError(f"{self._folder.store.locate(part.side_file)} was altered. Run again.")
        for _, _, rows in files_in(side):
            if is_settled(rows):
                yield rows, bool(self._is_seen[bisect_left(self._stamps, stamp_of(rows[-1]))])

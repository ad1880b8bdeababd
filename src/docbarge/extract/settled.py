"""The files that a run can leave out of its inventory, once it has seen that they have not changed."""

from collections import defaultdict
from collections.abc import Iterator

from docbarge.errors import DocbargeError
from docbarge.extract.part_summaries import STAMP_BYTES, PartSummaries, PartSummary, StoredSummary, stamp
from docbarge.extract.settings.config import ExtractConfig
from docbarge.folder.layout import Part, RecordFolder
from docbarge.folder.rows import Row, SideFile, Span

_ENTRY_BYTES = STAMP_BYTES + 4


class SettledFiles:
    """Keeps a stamp in place of the rows of each settled file. That takes 13 bytes of memory.

    A part is closed for as long as its unchanged files are known only by their stamps and its summary.
    """

    def __init__(self, folder: RecordFolder, summaries: PartSummaries, config: ExtractConfig) -> None:
        self._folder, self._summaries, self._config = folder, summaries, config
        self._prefix = config.root.removesuffix("/") + "/"
        self.closed: dict[Part, PartSummary] = {}
        self._numbers: dict[Part, slice] = {}  # of each closed part's files
        # Each file's stamp and number, by the stamp's first two bytes.
        self._entries = defaultdict[bytes, bytearray](bytearray)
        self._is_seen = bytearray()  # by number

    def close(self, part: Part) -> Iterator[Row] | None:
        """Closes a part, and returns the rows of its other files. Returns None if it cannot be closed."""
        side = self._folder.side_file(part)
        stored = self._summaries.load(part, side)
        if not (side and stored and stored.summary.is_current(self._config)):
            return None
        first, entries, stamps = len(self._is_seen), self._entries, stored.stamps
        for number, at in enumerate(range(0, len(stamps), STAMP_BYTES), first):
            entries[stamps[at : at + 2]] += stamps[at : at + STAMP_BYTES] + number.to_bytes(4)
        self._is_seen += bytes(stored.summary.files)
        self.closed[part], self._numbers[part] = stored.summary, slice(first, len(self._is_seen))
        return (row for span in stored.summary.unsettled for row in side.rows_between(*span[2:]))

    def see(
        self, relative: str, size: int, modified: int, changed: int, permissions: str, inode: int, mode: int
    ) -> bool:
        """Notes that the walk has found a file. Returns whether it is a settled one that has not changed."""
        wanted = stamp(self._prefix + relative, size, modified, changed, permissions, inode, mode)
        entries = self._entries.get(wanted[:2], b"")
        if (at := entries.find(wanted)) < 0 or at % _ENTRY_BYTES:
            return False
        self._is_seen[int.from_bytes(entries[at + STAMP_BYTES : at + _ENTRY_BYTES])] = True
        return True

    def take_changed(self, part: Part) -> Iterator[Row]:
        """Yields the rows of the files that the walk did not find as they were. The summary loses those."""
        for rows in self._files(part, are_seen=False):
            self.closed[part].count(rows, -1)
            yield from rows

    def open(self, part: Part) -> Iterator[list[Row]]:
        """Yields the rows of each unchanged file of a closed part."""
        yield from self._files(part, are_seen=True)
        del self.closed[part]

    def unchanged_spans(self, part: Part) -> tuple[SideFile, list[Span]]:
        """Returns a closed part's side file, and where its unchanged files are. Neighbours are joined."""
        (side, stored), spans = self._load(part), list[Span]()
        for start, end, rows_start, rows_end in map(stored.span, self._positions(part, are_seen=True)):
            if spans and spans[-1][1] == start:
                start, _, rows_start, _ = spans.pop()
            spans.append((start, end, rows_start, rows_end))
        return side, spans

    def _files(self, part: Part, *, are_seen: bool) -> Iterator[list[Row]]:
        if are_seen in self._is_seen[self._numbers[part]]:
            side, stored = self._load(part)
            for position in self._positions(part, are_seen=are_seen):
                yield list(side.rows_between(*stored.span(position)[2:]))

    def _positions(self, part: Part, *, are_seen: bool) -> list[int]:
        return [place for place, seen in enumerate(self._is_seen[self._numbers[part]]) if seen == are_seen]

    def _load(self, part: Part) -> tuple[SideFile, StoredSummary]:
        stored = self._summaries.load(part, side := self._folder.side_file(part))
        if not (side and stored and side.seal == self.closed[part].seal):
            raise DocbargeError(f"{self._folder.store.locate(part.side_file)} was altered. Run again.")
        return side, stored

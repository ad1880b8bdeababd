"""Looking up the readings that record folders already contain, by the checksum of the content.

The run writes a sorted table with the location of each reading. Workers search that file, on this machine or
on an executor, and fetch only the rows and lines that they need.
"""

import errno
import json
import os
import re
import struct
import tempfile
import zlib
from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import IO, NamedTuple

from docbarge.errors import DocbargeError
from docbarge.extract.settings.config import depends_on_path
from docbarge.extract.worker.task import RecordEntry
from docbarge.extract.worker.to_record import CHECKSUM_DIGITS, has_own_ocr, to_reading
from docbarge.folder.layout import RETIRED, Part, RecordFolder
from docbarge.folder.rows import ROWS_VERSION, Row, SideFile, Span
from docbarge.formats.api import OcrPage
from docbarge.model.documents import fingerprint
from docbarge.model.records import decode, normalize_line
from docbarge.storage.local import LocalStore
from docbarge.storage.store import Store

# A table entry: the key, a hash of how it was read, the part's position in the header, and two pairs of
# offsets. The first pair is for the document's first member, and the second for the document itself. Each
# pair is an offset in the part and an offset in its side file.
_ENTRY = struct.Struct(">16sII4Q")
_KEY_AND_KIND = 20  # bytes
_each_entry = re.compile(b".{%d}" % _ENTRY.size, re.DOTALL).findall
_LENGTH = struct.Struct(">Q")
_BLOCK = 128 << 10
_BLOCKS_KEPT = 32
_ENTRIES_KEPT = 1 << 14  # every binary search begins with the same few

_Offsets = tuple[int, int]


class KnownTable(NamedTuple):
    """The file that `write_table` wrote, with the record folder that it refers to."""

    file: IO[bytes]
    records: Store  # the run's own record folder


class KnownReading(NamedTuple):
    """A stored reading's row, and the location of its records."""

    row: Row
    part: int
    first: _Offsets
    own: _Offsets

    @property
    def bytes_of_members(self) -> int:
        return self.own[0] - self.first[0]


class StaleTable(Exception):
    """The table is out of date: a part is gone, or does not match its side file."""


def write_table(
    file: IO[bytes],
    own: RecordFolder,
    parts: Sequence[Part],
    others: Iterable[RecordFolder] = (),
    cached: Callable[[Part], bytes | None] = lambda part: None,
) -> None:
    """Writes the table of the readings in `parts` and in `others`.

    `others` are further record folders on this machine whose readings may be copied. `cached` may give the
    sorted entries of one of `parts`.
    """
    found = [(own, part) for part in parts]
    found += [(folder, part) for folder in others for part in (*folder.all_parts(), *folder.parts(RETIRED))]
    names = [
        ["" if folder is own else folder.store.place, part.file, part.side_file] for folder, part in found
    ]
    header = json.dumps(names).encode()
    file.write(_LENGTH.pack(len(header)) + header)
    with tempfile.TemporaryFile() as spool:
        # Keys are hashes, so entries can be merged in 256 groups of about the same size, by their first byte.
        groups = []
        for number, (folder, part) in enumerate(found):
            entries = (cached(part) if folder is own else None) or _readings_in(folder.side_file(part))
            first_bytes, start = entries[:: _ENTRY.size], spool.tell()
            groups.append(array("Q", [start + _ENTRY.size * bisect_left(first_bytes, n) for n in range(257)]))
            spool.write(_numbered(entries, number))
        spool.flush()
        for n in range(256):
            group = b"".join(os.pread(spool.fileno(), at[n + 1] - at[n], at[n]) for at in groups)
            # Copies of a file that were read in the same way have the same key and kind. One is enough.
            merged = groupby(sorted(_each_entry(group)), itemgetter(slice(_KEY_AND_KIND)))
            file.write(b"".join(map(next, map(itemgetter(1), merged))))
    file.flush()


def _numbered(entries: bytes, number: int) -> bytearray:
    """Returns a part's entries with the part's number filled in."""
    numbered, count = bytearray(entries), len(entries) // _ENTRY.size
    for place, byte in enumerate(number.to_bytes(4), _KEY_AND_KIND):
        numbered[place :: _ENTRY.size] = bytes([byte]) * count
    return numbered


def _readings_in(side: SideFile | None) -> bytes:
    if not side or side.version != ROWS_VERSION:
        return b""
    return b"".join(sorted(entry for span, rows in side.files() for entry in readings_of(side, span, rows)))


def readings_of(side: SideFile, span: Span, rows: list[Row]) -> list[bytes]:
    """Returns the entries of an outer file's readings that have a checksum, with 0 for the part's number."""
    line_start, _, row_start, _ = span
    entries, starts = [], list[_Offsets]()
    for row in rows:
        starts.append((line_start, row_start))
        if row.checksum:
            kind = _kind(row.read_as, row.uses, row.ocr, row.scans, row.attempts > 0, row.status)
            for key in (row.checksum, row.id) if depends_on_path(row) else (row.checksum,):
                entries.append(
                    _ENTRY.pack(bytes.fromhex(key), kind, 0, *starts[-1 - row.members], *starts[-1])
                )
        if row.member:
            line_start, row_start = line_start + row.length, side.content.index(b"\n", row_start) + 1
    return entries


@lru_cache(1024)
def _kind(*how: object) -> int:
    return zlib.crc32(ascii(how).encode())


class KnownReadings:
    """Looks up readings in the table that `write_table` wrote. Without a table, it finds nothing."""

    def __init__(self, descriptor: int = -1, records: Store | None = None) -> None:
        self._descriptor, self._count = descriptor, 0
        self._block = lru_cache(_BLOCKS_KEPT)(self._fetch)
        self._entry = lru_cache(_ENTRIES_KEPT)(self._read_entry)
        if records:
            (length,) = _LENGTH.unpack(os.pread(descriptor, _LENGTH.size, 0))
            self._records, self._parts = records, json.loads(os.pread(descriptor, length, _LENGTH.size))
            self._start = _LENGTH.size + length
            self._count = (os.fstat(descriptor).st_size - self._start) // _ENTRY.size

    def find(self, checksum: str, document_id: str = "") -> list[KnownReading]:
        """Returns the stored readings of this content, including that of `document_id` if it has one."""
        found = []
        for key in filter(None, (document_id, checksum[:CHECKSUM_DIGITS])) if self._count else ():
            for part, *offsets in self._search(bytes.fromhex(key)):
                first, own = (offsets[0], offsets[1]), (offsets[2], offsets[3])
                try:
                    (row,) = self._rows(part, own, 1)
                except StaleTable:
                    continue
                if row.checksum == checksum[:CHECKSUM_DIGITS]:
                    found.append(KnownReading(row, part, first, own))
        return found

    def entries(self, known: KnownReading) -> Iterator[RecordEntry]:
        """Returns the members' records, followed by the document's own. Iterating may raise StaleTable."""
        return self._entries(known.part, known.first, known.row.members + 1)

    def ocr(self, found: Iterable[KnownReading], version: str) -> dict[int, OcrPage]:
        """Returns the best stored OCR text for each page."""
        pages: list[tuple[int, OcrPage]] = []
        # Among equally good pages the last wins. The run's own parts have the lowest numbers, so they win.
        for known in sorted((known for known in found if has_own_ocr(known.row)), key=lambda one: -one.part):
            try:
                ((line, row),) = self._entries(known.part, known.own, 1)
            except StaleTable:
                continue
            pages += to_reading(decode(line), row).ocr.items()
        return dict(sorted(pages, key=lambda pair: (pair[1].version == version, not pair[1].is_guess)))

    def _search(self, key: bytes) -> Iterator[list[int]]:
        for position in range(bisect_left(range(self._count), key, key=self._entry), self._count):
            found, _, *numbers = _ENTRY.unpack(self._entry(position))
            if found != key:
                return
            yield numbers

    def _read_entry(self, position: int) -> bytes:
        return os.pread(self._descriptor, _ENTRY.size, self._start + position * _ENTRY.size)

    def _entries(self, part: int, start: _Offsets, count: int) -> Iterator[RecordEntry]:
        place, file, _ = self._parts[part]
        for row, line in zip(
            self._rows(part, start, count), self._lines(place, file, start[0]), strict=False
        ):
            if fingerprint(line := normalize_line(line)) != row.fingerprint:
                raise StaleTable
            yield line, row

    def _rows(self, part: int, start: _Offsets, count: int) -> Iterator[Row]:
        place, _, side_file = self._parts[part]
        for line in islice(self._lines(place, side_file, start[1]), count):
            try:
                yield Row._make(json.loads(line))
            except (ValueError, TypeError):
                raise StaleTable from None

    def _lines(self, place: str, file: str, offset: int) -> Iterator[bytes]:
        """Yields lines from `offset` on, for as long as the caller asks for them.

        The caller knows how many lines there are, so reaching the end of the file raises StaleTable.
        """
        number, start = divmod(offset, _BLOCK)
        pieces: list[bytes] = []
        while block := self._block(place, file, number):
            while (end := block.find(b"\n", start)) >= 0:
                yield b"".join([*pieces, block[start:end]])
                pieces, start = [], end + 1
            pieces.append(block[start:])
            number, start = number + 1, 0
        raise StaleTable

    def _fetch(self, place: str, file: str, number: int) -> bytes:
        try:
            store = LocalStore(Path(place)) if place else self._records
            return store.read_range(file, number * _BLOCK, _BLOCK)
        except FileNotFoundError:
            raise StaleTable from None
        except DocbargeError as error:  # treating this as unknown content would lose its OCR text
            raise OSError(errno.EIO, "the record folder failed") from error

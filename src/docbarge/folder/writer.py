"""Writing a record folder, one process at a time.

A crash at any step leaves a folder that the next run can finish. So does one change that arrives late, from a
run that was suspended after it had checked its lock.
"""

import json
import posixpath
import secrets
import tempfile
import time
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from docbarge.errors import DocbargeError, UsageError
from docbarge.folder.layout import (
    COMMIT,
    JOBS,
    MARKER,
    RETIRED,
    SIDE,
    STAGED,
    SUCCESS,
    Marker,
    Part,
    Published,
    RecordFolder,
    is_own,
    side_file,
)
from docbarge.folder.rows import Extent, Row, SideFile, encode_row, seal
from docbarge.model.records import FORMAT_VERSION
from docbarge.report import SILENT, Reporter
from docbarge.storage.store import LOCK, TEMPORARY, Store

# One changed file rewrites its whole part. So a part has only a share of its folder, within these bounds.
_SMALLEST_PART_BYTES, PART_BYTES = 4 << 20, 32 << 20
_PARTS_WANTED = 32
CHECKPOINT_SECONDS = 20
_MOST_SMALL_PARTS = 8


class Copy(NamedTuple):
    """Records that were copied from one part to another without a change."""

    old: str  # the part's name
    extent: Extent
    new: int  # the part's number
    to: Extent


class Draft:
    """A part and its side file, buffered in temporary files until they are saved."""

    def __init__(self) -> None:
        self._lines, self._rows = (tempfile.TemporaryFile(buffering=1 << 18) for _ in range(2))  # noqa: SIM115
        # The size of the lines, the size of the rows and the rows' checksum, after the last complete file.
        self._whole = (0, 0, 0)

    def close(self) -> None:
        self._lines.close()
        self._rows.close()

    @property
    def size(self) -> int:
        return self._whole[0]

    def add(self, records: Iterable[tuple[bytes, Row]]) -> None:
        """Writes all records of one outer file. They stay in one part, so they are replaced together."""
        size, rows_size, checksum = self._whole
        for line, row in records:
            size += self._lines.write(line) + self._lines.write(b"\n")
            rows_size += self._rows.write(encoded := encode_row(row, len(line) + 1))
            checksum = zlib.crc32(encoded, checksum)
        # Updated last, so that a part that is saved after Ctrl-C never contains only some of a file's
        # records.
        self._whole = size, rows_size, checksum

    def copy(self, lines: Iterable[bytes], rows: bytes) -> Extent:
        """Writes the lines and the rows of whole outer files, as another part has them. Returns where."""
        size = sum(map(self._lines.write, lines))
        before, rows_size, checksum = self._whole
        self._whole = before + size, rows_size + self._rows.write(rows), zlib.crc32(rows, checksum)
        return Extent(before, before + size, rows_size, rows_size + len(rows))

    def save(self, store: Store, name: str, side_name: str) -> None:
        """Writes the side file and then the part, and empties the draft."""
        (size, rows_size, checksum), self._whole = self._whole, (0, 0, 0)
        self._rows.seek(rows_size)
        self._rows.write(seal(size, checksum))
        self._rows.truncate()
        self._lines.truncate(size)
        for spool, file in ((self._rows, side_name), (self._lines, name)):
            store.write(file, spool)
            spool.seek(0)
            spool.truncate()


def check_output(folder: RecordFolder, root: str) -> Marker | None:
    """Raises if the folder cannot be used for this archive's records. Returns its marker; changes nothing."""
    store = folder.store
    if (entry := store.entry()) and not entry.is_folder:
        raise UsageError(f"{store.place} is a file. Records go in a folder; only --plain writes one file.")
    marker = folder.marker()
    if marker is None and any(name != LOCK and not name.startswith(TEMPORARY) for name in store.listing()):
        raise UsageError(f"{store.place} is not empty, and docbarge did not make it. Name a new folder.")
    if marker is not None and marker.root != root:
        raise UsageError(
            f"{store.place} holds the records of {marker.root}. Name another folder for {root}; "
            "or, if that is the same archive at another mount point, add --path-prefix."
        )
    return marker


@contextmanager
def open_writer(
    folder: RecordFolder, marker: Marker, reporter: Reporter = SILENT
) -> Iterator["FolderWriter"]:
    """Locks the folder, and finishes whatever an interrupted run left incomplete."""
    if check_output(folder, marker.root) is None:
        folder.store.make_private()
    with folder.store.lock(), closing(Draft()) as draft:
        _remove_temporary(folder.store, "")
        if check_output(folder, marker.root) != marker:
            write_marker(folder.store, marker)
        yield FolderWriter(folder, marker, draft)
        try:
            folder.store.delete_old_versions(is_own)
        except DocbargeError as error:
            reporter.problem(str(error))


def write_marker(store: Store, marker: Marker) -> None:
    """Renames it into place, from a file that the lock's next holder removes first.

    A write could arrive late, and old options in the marker could not be told from new ones.
    """
    store.write_bytes(name := TEMPORARY + secrets.token_hex(8), marker.encode())
    store.rename(name, MARKER)


def _remove_temporary(store: Store, folder: str) -> None:
    for name in store.listing(folder):
        if name.startswith(TEMPORARY):
            store.delete(posixpath.join(folder, name))


class FolderWriter:
    """Stages new parts in a locked record folder, and publishes them."""

    def __init__(self, folder: RecordFolder, marker: Marker, draft: Draft) -> None:
        self.folder, self._store, self._marker, self._draft = folder, folder.store, marker, draft
        self._started = 0.0
        self.copies: list[Copy] = []
        # Finish an interrupted commit. If it is missing or unreadable, the result is still correct, since the
        # newest part that contains each file wins.
        if (commit := self._store.read_bytes(COMMIT)) and folder.published():
            self._store.delete(COMMIT)  # it was finished, or came late and may drop parts that are in use
        elif commit:
            with suppress(ValueError, KeyError):
                self._finish(json.loads(commit))
        self.parts, self.retired = folder.all_parts(), folder.parts(RETIRED)
        self._remove_late_parts()
        self.remove_leftovers()
        # The number of the part that the next record goes into.
        self.number = self.parts[-1].number + 1 if self.parts else 1
        self._part_bytes = self._next_size()

    def _remove_late_parts(self) -> None:
        """A part is staged after its side file, so one without it came late. It may hold erased text."""
        staged = [part for part in self.parts if part.staged]
        side_files = {f"{SIDE}/{name}" for name in self._store.listing(SIDE)} if staged else set()
        for part in staged:
            if part.side_file not in side_files:
                self._store.delete(part.file)
                self.parts.remove(part)

    def add(self, records: Iterable[tuple[bytes, Row]]) -> None:
        """Write all records of one outer file."""
        if not self._draft.size:
            self._started = time.monotonic()
        self._draft.add(records)
        if self._draft.size >= self._part_bytes:
            self.close_part()

    def copy(self, part: Part, extent: Extent, lines: Iterable[bytes], rows: bytes) -> None:
        """Like `add`, for records that are copied from another part without a change."""
        if self._draft.size + extent.line_end - extent.line_start > self._part_bytes * 5 // 4:
            self.close_part()
        self.copies.append(Copy(part.name, extent, self.number, self._draft.copy(lines, rows)))
        if self._draft.size >= self._part_bytes:
            self.close_part()

    def checkpoint(self) -> None:
        """Stages the buffered records once they have waited for CHECKPOINT_SECONDS. Call this often."""
        if time.monotonic() - self._started >= CHECKPOINT_SECONDS:
            self.close_part()

    def close_part(self) -> None:
        if self._draft.size:
            part = self._next_part(self._draft.size)
            self._draft.save(self._store, part.file, part.side_file)
            self.parts.append(part)
            self.number += 1
            self._part_bytes = self._next_size()

    def adopt(self, file: str, its_side_file: str, size: int) -> None:
        """Stages a part that a job's task has written into this folder."""
        self.close_part()
        part = self._next_part(size)
        self._store.rename(its_side_file, part.side_file)
        self._store.rename(file, part.file)
        self.parts.append(part)
        self.number += 1

    def _next_size(self) -> int:
        return min(
            PART_BYTES, max(_SMALLEST_PART_BYTES, sum(part.size for part in self.parts) // _PARTS_WANTED)
        )

    def _next_part(self, size: int, folder: str = STAGED) -> Part:
        # A number can be reused after the last part is dropped. The random suffix keeps names unique.
        return Part(self.number, f"part-{self.number:06d}-{secrets.token_hex(4)}.tsv", size, folder)

    def small_parts(self, skip: Collection[Part]) -> list[Part]:
        """Returns the small parts that are not in `skip`, if there are enough of them to be worth merging."""
        limit = min(PART_BYTES, _SMALLEST_PART_BYTES) // 4
        small = [part for part in self.parts if part.size < limit and part not in skip]
        return small if len(small) > _MOST_SMALL_PARTS else []

    def invalidate(self, part: Part) -> None:
        """Deletes the part's side file, so that its files no longer count as unchanged and are read again.

        Nothing else shows that the part is damaged, so the folder counts as unfinished until then.
        """
        self._store.delete(SUCCESS)
        self._store.delete(part.side_file)

    def retire(self, records: Iterable[tuple[bytes, Row]]) -> None:
        """Saves records in a retired part, which is not published. Only later extraction reads it."""
        with closing(Draft()) as draft:
            draft.add(records)
            if draft.size:
                part = self._next_part(draft.size, RETIRED)
                draft.save(self._store, part.file, part.side_file)
                self.retired.append(part)

    def delete_retired(self, parts: Sequence[Part]) -> None:
        for part in parts:
            self._store.delete(part.file)
            self._store.delete(part.side_file)
        self.retired = [part for part in self.retired if part not in parts]

    def write_side_file(self, part: Part, side: SideFile) -> None:
        self._store.write_bytes(part.side_file, side.content)

    def publish(self, dropped: Sequence[Part], *, complete: bool) -> None:
        """Publishes the staged parts and removes `dropped`, as one change."""
        self.close_part()
        kept = sorted(set(self.parts) - set(dropped))
        result = Published({part.name: part.size for part in kept}, complete)
        added = [part.name for part in kept if part.staged]
        if added or dropped or self.folder.published() != result:
            commit = {"drop": [part.name for part in dropped], "add": added, "result": asdict(result)}
            self._store.delete(SUCCESS)
            self._store.write_bytes(COMMIT, json.dumps(commit).encode())
            self._finish(commit)
            self.parts = self.folder.parts()
        if self._marker.format < FORMAT_VERSION:  # only now are the published records upgraded too
            self._marker = replace(self._marker, format=FORMAT_VERSION)
            write_marker(self._store, self._marker)

    def _finish(self, commit: dict[str, Any]) -> None:
        for name in commit["drop"]:
            for file in (name, f"{STAGED}/{name}", side_file(name)):
                self._store.delete(file)
        waiting = self._store.listing(STAGED)
        for name in commit["add"]:
            if name in waiting:
                self._store.rename(f"{STAGED}/{name}", name)
        self._store.write_bytes(SUCCESS, json.dumps(commit["result"], indent=2).encode())
        self._store.delete(COMMIT)

    def remove_leftovers(self) -> None:
        """Removes half-written files, side files that have no part, and files left by a job."""
        for name in self._store.listing(JOBS):
            self._store.delete(f"{JOBS}/{name}")
        in_use = {part.side_file for part in (*self.parts, *self.retired)}
        for name in self._store.listing(SIDE):
            if f"{SIDE}/{name}" not in in_use:
                self._store.delete(f"{SIDE}/{name}")
        for folder in (STAGED, RETIRED):
            _remove_temporary(self._store, folder)

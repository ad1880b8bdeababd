"""Opens the input of `index`: a record folder, a folder of record files, a single file, or a stream."""

import re
import shutil
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO

from docbarge.errors import DocbargeError, UsageError
from docbarge.folder.layout import SUCCESS, Part, Published, RecordFolder
from docbarge.index.archives import IncomingArchive
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.model.documents import FolderTotals, fingerprint
from docbarge.model.records import BadRecord, decode, normalize_line
from docbarge.model.vectors import PACKED, VectorModel, unpacked_field
from docbarge.scratch import scratch_folder
from docbarge.storage.lines import read_lines
from docbarge.storage.local import LocalStore
from docbarge.storage.places import Place, open_store
from docbarge.storage.store import Store

_HAS_VECTORS = re.compile(f'"{PACKED}":'.encode())
_LINES_TO_SHOW_MODEL = 100


@dataclass(frozen=True)
class RecordFile:
    """One file of records in the input."""

    store: Store
    name: str
    size: int
    label: str  # how messages name it
    part: Part | None = None  # set if the file is an intact part of a record folder

    def raw_lines(self) -> Generator[bytes, None, None]:
        try:
            with self.store.open(self.name) as file:
                yield from read_lines(file, self.label)
        except FileNotFoundError:
            raise DocbargeError(f"{self.label} vanished while it was being indexed. Run again.") from None

    def pick(self, wanted: Iterable[tuple[int, str, str]]) -> Iterator[tuple[str, bytes]]:
        """Yields (id, line) for each (line number, id, fingerprint) in `wanted`, after `normalize_line`.

        Line numbers start at 1 and must be in ascending order.
        """
        with closing(self.raw_lines()) as lines:
            passed = 0
            for number, wanted_id, expected in wanted:
                if (line := next(islice(lines, number - passed - 1, None), None)) is None:
                    return
                passed, line = number, normalize_line(line)
                if self.part and fingerprint(line) != expected:
                    raise DocbargeError(
                        f"{self.label} was altered. Repair it by running `ingest` or `extract` with --deep."
                    )
                yield wanted_id, line


@dataclass(frozen=True)
class RecordInput:
    """The record files to index, and the record folder that they belong to, if any."""

    place: str
    files: list[RecordFile]
    folder: RecordFolder | None = None
    # Set only for a record folder. Without it, no documents are deleted.
    incoming: IncomingArchive | None = None
    published: Published | None = None
    deep: bool = False  # compare documents by their content, not just by their fingerprints
    totals: FolderTotals | None = None

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    @cached_property
    def model(self) -> VectorModel | None:
        """The model of the records' vectors. Without a record folder, the first lines must show it."""
        if self.incoming:
            return self.incoming.model
        for file in self.files[:1]:
            with closing(file.raw_lines()) as lines:
                for line in filter(_HAS_VECTORS.search, islice(lines, _LINES_TO_SHOW_MODEL)):
                    with suppress(BadRecord):
                        unpacked_field(packed := decode(normalize_line(line)).meta.get(PACKED, {}))
                        return VectorModel.of(packed)
        return None

    def damaged_files(self) -> list[Difference]:
        """Returns the ways in which a record folder's files differ from the list in its `_SUCCESS`."""
        if self.folder is None:
            return []
        locate, present = self.folder.store.locate, {file.name for file in self.files}
        if self.published is None:
            return [Difference(DifferenceKind.DAMAGED, locate(SUCCESS), "is missing: a run has not finished")]
        sizes = self.published.parts
        found = [
            Difference(DifferenceKind.DAMAGED, locate(name), "is missing")
            for name in sizes
            if name not in present
        ]
        for file in self.files:
            if file.name not in sizes:
                found.append(
                    Difference(
                        DifferenceKind.DAMAGED, file.label, "is not docbarge's: move it out of the folder"
                    )
                )
            elif file.part is None:
                needs = Needs.DEEP if sizes[file.name] == file.size else None
                found.append(Difference(DifferenceKind.DAMAGED, file.label, "has changed", needs))
        return found

    def damage(self) -> list[str]:
        return [f"{found.path} {found.detail}" for found in self.damaged_files()]


@contextmanager
def open_input(place: Place | IO[bytes], *, deep: bool = False) -> Iterator[RecordInput]:
    if not isinstance(place, str | Path | Store):
        with _spooled(place, "standard input") as spooled:
            yield replace(spooled, deep=deep)
        return
    store = open_store(place)
    entry = store.entry()
    if entry is None:
        raise UsageError(f"{store.place} does not exist. Make records with `docbarge extract`.")
    if entry.is_special:
        with store.open("") as pipe, _spooled(pipe, store.place) as spooled:
            yield replace(spooled, deep=deep)
    elif entry.is_folder:
        yield folder_input(RecordFolder(store), deep=deep)
    else:
        yield RecordInput(store.place, [RecordFile(store, "", entry.size, store.place)], deep=deep)


def folder_input(folder: RecordFolder, *, finished: bool = True, deep: bool = False) -> RecordInput:
    """Returns the input for a folder of record files.

    If `finished` is false, a record folder without `_SUCCESS` is treated as damaged instead of being
    rejected.
    """
    store, marker = folder.store, folder.marker()
    parts = (folder.finished_parts() if finished else folder.parts()) if marker else []
    published = folder.published() if marker else None
    sizes = published.parts if published else {part.name: part.size for part in parts}
    whole = {p.name: p for p in parts if sizes.get(p.name) == p.size and not (deep and folder.is_altered(p))}
    files = []
    for name, entry in sorted(store.listing().items()):
        if name.startswith(("_", ".")) or name.endswith("._COPYING_"):  # as Hadoop's readers do
            continue
        if entry.is_folder or entry.is_special or name.lower().endswith(".pdf"):
            raise UsageError(
                f"{store.place} is not a folder of record files: it holds {name}. "
                "To load an archive, use `docbarge ingest`."
            )
        files.append(RecordFile(store, name, entry.size, store.locate(name), whole.get(name)))
    if marker:
        incoming = IncomingArchive.of(marker, store.place)
        return RecordInput(store.place, files, folder, incoming, published, deep)
    if not files:
        raise UsageError(f"{store.place} holds no record files. Make them with `docbarge extract`.")
    return RecordInput(store.place, files, deep=deep)


@contextmanager
def _spooled(stream: IO[bytes], label: str) -> Iterator[RecordInput]:
    """Copies a stream to a temporary file, because the driver reads its input more than once."""
    with scratch_folder() as folder, open(folder / "records.tsv", "wb") as spool:
        shutil.copyfileobj(stream, spool, 1 << 20)
        spool.flush()
        yield RecordInput(label, [RecordFile(LocalStore(Path(spool.name)), "", spool.tell(), label)])

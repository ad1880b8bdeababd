"""What `index` was given: a record folder, a folder of record files, one file, or a stream."""

import shutil
import tempfile
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from docbarge.errors import DocbargeError, UsageError
from docbarge.index.archives import Claim
from docbarge.parts.folder import SUCCESS, Part, Published, RecordFolder
from docbarge.records import tidy
from docbarge.storage.lines import read_lines
from docbarge.storage.local import LocalStore
from docbarge.storage.places import Place, open_store
from docbarge.storage.store import Store


@dataclass(frozen=True)
class RecordFile:
    store: Store
    name: str
    size: int
    label: str  # how messages name it
    part: Part | None = None  # set if a record folder vouches for the file

    def raw_lines(self) -> Generator[bytes, None, None]:
        try:
            with self.store.open(self.name) as file:
                yield from read_lines(file, self.label)
        except FileNotFoundError:
            raise DocbargeError(f"{self.label} vanished while it was being indexed. Run again.") from None

    def pick(self, wanted: Iterable[tuple[int, str]]) -> Iterator[tuple[str, bytes]]:
        """For line numbers, which rise from 1, and their ids: the ids and the tidy lines."""
        with closing(self.raw_lines()) as lines:
            passed = 0
            for number, wanted_id in wanted:
                if (line := next(islice(lines, number - passed - 1, None), None)) is None:
                    return
                passed = number
                yield wanted_id, tidy(line)


@dataclass(frozen=True)
class Input:
    place: str
    files: list[RecordFile]
    folder: RecordFolder | None = None
    claim: Claim | None = None  # only a record folder has one, and only then is anything deleted
    published: Published | None = None

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def damage(self) -> list[str]:
        """How a record folder differs from what its `_SUCCESS` lists."""
        if self.published is None:
            return []
        present = {file.name for file in self.files}
        return [f"{name} is missing" for name in self.published.parts if name not in present] + [
            f"{file.name} "
            + ("has changed" if file.name in self.published.parts else f"is not listed in {SUCCESS}")
            for file in self.files
            if file.part is None
        ]


@contextmanager
def open_input(place: Place | IO[bytes]) -> Iterator[Input]:
    if not isinstance(place, str | Path | Store):
        with _spooled(place, "standard input") as spooled:
            yield spooled
        return
    store = open_store(place)
    entry = store.entry()
    if entry is None:
        raise UsageError(f"{store.place} does not exist. Make records with `docbarge extract`.")
    if entry.is_special:
        with store.open("") as pipe, _spooled(pipe, store.place) as spooled:
            yield spooled
    elif entry.is_folder:
        yield _folder_input(RecordFolder(store))
    else:
        yield Input(store.place, [RecordFile(store, "", entry.size, store.place)])


def _folder_input(folder: RecordFolder) -> Input:
    store, marker = folder.store, folder.marker()
    parts = {part.name: part for part in folder.finished_parts()} if marker else {}
    published = folder.published() if marker else None
    files = []
    for name, entry in sorted(store.listing().items()):
        if name.startswith(("_", ".")) or name.endswith("._COPYING_"):  # as Hadoop's readers do
            continue
        if entry.is_folder or entry.is_special or name.lower().endswith(".pdf"):
            raise UsageError(
                f"{store.place} is not a folder of record files: it holds {name}. "
                "To load an archive, use `docbarge ingest`."
            )
        whole = published is not None and published.parts.get(name) == entry.size
        files.append(
            RecordFile(store, name, entry.size, store.locate(name), parts.get(name) if whole else None)
        )
    if not files and not marker:
        raise UsageError(f"{store.place} holds no record files. Make them with `docbarge extract`.")
    return (
        Input(store.place, files, folder, Claim(marker.root, store.place, marker.settings), published)
        if marker
        else Input(store.place, files)
    )


@contextmanager
def _spooled(stream: IO[bytes], label: str) -> Iterator[Input]:
    """The driver reads its input more than once."""
    with tempfile.NamedTemporaryFile(prefix="docbarge-", suffix=".tsv") as spool:
        shutil.copyfileobj(stream, spool, 1 << 20)
        spool.flush()
        yield Input(label, [RecordFile(LocalStore(Path(spool.name)), "", spool.tell(), label)])

"""The layout of a record folder, reading it, and noting which indices it was sent to."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import zip_longest
from typing import Any

from docbarge.errors import DocbargeError, UsageError
from docbarge.folder.rows import Row, SideFile, open_side_file, rebuild_rows
from docbarge.model.documents import fingerprint
from docbarge.model.records import FORMAT_VERSION, make_id, normalize_line
from docbarge.storage.lines import read_lines
from docbarge.storage.store import LOCK, TEMPORARY, Store

MARKER = "_docbarge.json"
SUCCESS = "_SUCCESS"
COMMIT = "_commit"
STAGED = "_staged"
SIDE = "_rows"
RETIRED = "_retired"  # removed records with costly results, kept while unread files may have their content
JOBS = "_jobs"  # where a job's tasks report what they have written
_SENT_TO = "_sent_to"
_INDICES = "_indices"
_PART = re.compile(r"part-(\d+)-[0-9a-f]+\.tsv")


@dataclass(frozen=True)
class Marker:
    """Marks a folder as made by docbarge, and stores its archive and settings."""

    root: str  # the archive's path as it is recorded, encoded by `encode_path`
    archives: list[str]  # every folder that the archive has been read from, the latest last
    settings: dict[str, Any]
    mounts: list[str]  # folders inside the archive that have been seen to be mount points
    format: int = FORMAT_VERSION
    model: dict[str, Any] | None = None  # the fields of a `VectorModel`, if the enricher `meaning` is on

    def encode(self) -> bytes:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        return json.dumps(given, indent=2).encode()


@dataclass(frozen=True)
class Published:
    """The content of `_SUCCESS`."""

    parts: dict[str, int]  # the size of each part, by name
    complete: bool  # false if some of the archive could not be reached


@dataclass(frozen=True, order=True)
class Part:
    """One file of records. If two parts contain the same outer file, the one with the higher number wins."""

    number: int
    name: str
    size: int
    folder: str = ""  # STAGED or RETIRED, or empty for a published part

    @property
    def staged(self) -> bool:
        return self.folder == STAGED

    @property
    def is_retired(self) -> bool:
        return self.folder == RETIRED

    @property
    def file(self) -> str:
        return f"{self.folder}/{self.name}" if self.folder else self.name

    @property
    def side_file(self) -> str:
        return side_file(self.name)


def is_own(name: str) -> bool:
    """Whether a run that writes to a record folder may have made a file of this name there."""
    top = name.partition("/")[0]
    is_fixed = top in (MARKER, SUCCESS, COMMIT, LOCK, STAGED, SIDE, RETIRED, JOBS)
    return is_fixed or name.startswith(TEMPORARY) or bool(_PART.fullmatch(name))


def side_file(part_name: str) -> str:
    return f"{SIDE}/{part_name}.jsonl"


class RecordFolder:
    """Read access to a record folder. `FolderWriter` changes its parts."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def marker(self) -> Marker | None:
        entry = self.store.entry()
        content = self.store.read_bytes(MARKER) if entry and entry.is_folder else None
        if content is None:
            return None
        try:
            stored = json.loads(content)
            if stored["format"] > FORMAT_VERSION:
                raise UsageError(
                    f"{self.store.place} has format version {stored['format']}. Upgrade docbarge to use it."
                )
            required = (stored[name] for name in ("root", "archives", "settings", "mounts", "format"))
            return replace(Marker(*required), model=stored.get("model"))
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f"{self.store.locate(MARKER)} is damaged. Restore it, or extract to a new folder."
            ) from None

    def parts(self, folder: str = "") -> list[Part]:
        return sorted(
            Part(int(match[1]), name, entry.size, folder)
            for name, entry in self.store.listing(folder).items()
            if (match := _PART.fullmatch(name))
        )

    def all_parts(self) -> list[Part]:
        """Returns the published parts and those that an unfinished run has staged."""
        return sorted(self.parts() + self.parts(STAGED))

    def published(self) -> Published | None:
        """Returns the content of `_SUCCESS`, or None while the folder is unfinished."""
        try:
            return Published(**json.loads(self.store.read_bytes(SUCCESS) or b""))
        except (ValueError, KeyError, TypeError):
            return None

    def finished_parts(self) -> list[Part]:
        if self.published() is None:
            raise DocbargeError(
                f"{self.store.place} is unfinished: it has no {SUCCESS}. "
                "Wait for its extraction, or run that again; it resumes where it stopped."
            )
        return self.parts()

    def lines(self, part: Part) -> Iterator[bytes]:
        with self.store.open(part.file) as file:
            yield from read_lines(file, self.store.locate(part.file))

    def side_file(self, part: Part) -> SideFile | None:
        return open_side_file(self.store.read_bytes(part.side_file), part.size)

    def side_rows(self, part: Part) -> Iterator[Row] | None:
        side = self.side_file(part)
        return None if side is None else side.rows()

    def rows(self, part: Part) -> Iterator[Row]:
        rows = self.side_rows(part)
        return rebuild_rows(self.lines(part)) if rows is None else rows

    def is_altered(self, part: Part) -> bool:
        """Whether the part's lines differ from the fingerprints in its side file. Reads the whole part."""
        rows = self.side_rows(part)
        found = (fingerprint(normalize_line(line)) for line in self.lines(part))
        return rows is not None and any(
            a != b for a, b in zip_longest(found, (row.fingerprint for row in rows))
        )

    def sent_to(self) -> str:
        """Returns the address of the cluster that these records were last sent to.

        It is empty if that was the sandbox, or if they were never sent.
        """
        return (self.store.read_bytes(_SENT_TO) or b"").decode() if self.marker() else ""

    def destinations(self) -> set[tuple[str, str]]:
        """Returns the cluster address and index of every place that these records were sent to.

        A folder of format version 1 does not store them.
        """
        names = (name for name in self.store.listing(_INDICES) if not name.startswith(TEMPORARY))
        notes = (json.loads(self.store.read_bytes(f"{_INDICES}/{name}") or b"null") for name in names)
        return {(note["cluster"], note["index"]) for note in notes if note}

    def remember_destination(self, address: str, index: str) -> None:
        """Stores a destination. Each one gets a separate file, since `index` does not lock the folder."""
        if not self.marker():
            return
        if address != self.sent_to():
            self.store.write_bytes(_SENT_TO, address.encode())
        note = json.dumps({"cluster": address, "index": index}).encode()
        if self.store.entry(name := f"{_INDICES}/{make_id(note)}") is None:
            self.store.write_bytes(name, note)

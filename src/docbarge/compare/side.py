"""One side of a comparison (an index, or an alias of several), and how its documents map to files."""

import posixpath
import re
import time
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from docbarge.compare.result import SideSummary
from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index, checked_name, read_indices, refresh
from docbarge.elastic.reader import IndexReader, RawHit, StoredDocument
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.report import Reporter
from docbarge.search.scope import PREFERENCE, Scope
from docbarge.text import escaped

_LONGEST_WAIT = 30.0
_MARGIN = 1.0  # a refresh itself takes time
_SECONDS = {"ms": 0.001, "s": 1.0, "m": 60.0}

NAMING_FIELDS = ["path", "title", "folders"]


@dataclass(frozen=True)
class Side:
    server: Server
    indices: list[Index]
    summary: SideSummary

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def index_reader(self) -> IndexReader:
        return IndexReader(self.server, self.name)

    @cached_property
    def scope(self) -> Scope:
        return Scope(self.index_reader, self.indices)

    @property
    def properties(self) -> dict[str, Any]:
        return self.scope.properties

    @property
    def is_docbarges(self) -> bool:
        return self.scope.is_docbarges

    def lacks(self, *fields: str) -> list[str]:
        """Returns the given fields that are not in the mapping.

        For an empty index it returns none, because a dynamic mapping has no fields before its first document.
        """
        return [field for field in fields if field not in self.properties] if self.summary.documents else []

    def search(self, body: dict[str, Any], **options: Any) -> dict[str, Any]:
        # Always use the same shard copies: replicas merge at different times, and so score differently.
        return self.index_reader.search(body, preference=PREFERENCE, **options)


def open_side(server: Server, name: str) -> Side:
    indices = read_indices(server, checked_name(name))
    if not indices:
        raise UsageError(
            f"there is no index {name} on {server.target.address}. `docbarge status` lists the indices."
        )
    if any(index.mappings.get("_source", {}).get("enabled") is False for index in indices):
        raise UsageError(f"the index {name} keeps no _source, so docbarge cannot read its documents.")
    refreshed = _try_refresh(server, name)
    summary = SideSummary(
        name,
        server.target.address,
        tuple(index.name for index in indices),
        IndexReader(server, name).count(),
        sum(index.layout.shards or 1 for index in indices),
        _deleted(server, name),
        refreshed,
    )
    return Side(server, indices, summary)


def _try_refresh(server: Server, name: str) -> bool:
    try:
        refresh(server, name)
    except Denied:
        return False
    return True


def _deleted(server: Server, name: str) -> int | None:
    try:
        stats = server.call(lambda client: client.indices.stats(index=name, metric="docs"))
    except Denied:
        return None
    deleted: int | None = stats["_all"]["total"].get("docs", {}).get("deleted")
    return deleted


class Watch:
    """Remembers a side's current state, to detect later whether more writes have become visible."""

    def __init__(self, side: Side) -> None:
        self._side, self._since = side, time.monotonic()
        self._state = self._read_state()
        intervals = [_seconds(index.settings.get("refresh_interval", "1s")) for index in side.indices]
        self._interval = max(intervals)

    @property
    def refreshes_soon(self) -> bool:
        return self._interval <= _LONGEST_WAIT

    def has_changed(self, reporter: Reporter) -> bool:
        """Whether the index has changed. If it refreshes itself soon, this first waits for that refresh."""
        if self.refreshes_soon:
            with reporter.step(f"Waiting for {self._side.name} to refresh"):
                time.sleep(max(0, self._since + self._interval + _MARGIN - time.monotonic()))
        return self._read_state() != self._state

    def _read_state(self) -> tuple[int, float]:
        return self._side.index_reader.write_count()


def _seconds(interval: str) -> float:
    match = re.fullmatch(r"(\d+)(ms|s|m)", interval)
    return int(match[1]) * _SECONDS[match[2]] if match else float("inf")


def is_full(source: StoredDocument) -> bool:
    """Whether this is a full document, whose `path` names the file.

    In a three-column document, `path` is the file's folder, and so is also one of `folders`.
    """
    path, folders = str(source.get("path", "")).rstrip("/"), source.get("folders")
    return bool(path) and isinstance(folders, list) and path not in folders


def file_of(hit: RawHit) -> str:
    """Returns a document's folder and file name as one normalized path, or its id if it has neither."""
    source = hit.get("_source", {})
    parts = [source.get("path")] if is_full(source) else [source.get("path"), source.get("title")]
    if not (path := "/".join(str(part).rstrip("/") for part in parts if part)):
        return str(hit["_id"])
    return escaped(unicodedata.normalize("NFC", posixpath.normpath(path)))

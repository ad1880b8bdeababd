"""Prepares a job's input files from the driver's diff, and tracks the job's progress."""

import json
import re
import tempfile
from contextlib import suppress
from dataclasses import asdict

from docbarge.elastic.server import Busy
from docbarge.errors import DocbargeError
from docbarge.index.engines.engine import SendRequest
from docbarge.index.inputs import RecordFile
from docbarge.storage.store import Store
from docbarge.submit.staging import uri

_FILE_BYTES = 256 << 20
_NAMES_PER_GLOB = 1000
# Hadoop and Spark treat a path as a glob and as a comma-separated list, choose a codec by its suffix, and
# skip some names as hidden. Only a path that triggers none of this can be passed as it is.
_PLAIN_URI = re.compile(r"\w+://[\w.:-]*(/[A-Za-z0-9._=-]+)*/[A-Za-z0-9][A-Za-z0-9._-]*", re.ASCII)
_SPECIAL_SUFFIXES = (".gz", ".gzip", ".bz2", ".deflate", ".lz4", ".lzo", ".snappy", ".zst", "._COPYING_")


def hand_over(work: SendRequest, staged: Store) -> list[str]:
    """Returns the job's input paths: files that it can read in place, and staged copies of other lines."""
    whole = [file for file in work.diff.wholly_needed() if _readable_in_place(file, staged)]
    paths = [uri(file.store, file.name) for file in whole]
    lines = (line for _, line in work.diff.needed_lines(skip=whole))
    while True:
        with tempfile.TemporaryFile() as spool:
            while spool.tell() < _FILE_BYTES and (line := next(lines, None)) is not None:
                spool.write(line + b"\n")
            if not spool.tell():
                return _globs(paths)
            staged.write(name := f"lines-{len(paths)}.tsv", spool)
        paths.append(uri(staged, name))


def linked_input(work: SendRequest) -> bytes | None:
    """Describes the lines to send by links to their files, if their store has links. Keep it secret."""
    files = []
    for file, ranges in work.diff.needed_ranges():
        if (link := file.store.link(file.name)) is None:
            return None
        files.append([asdict(link), ranges])
    return json.dumps(files).encode()


def _readable_in_place(file: RecordFile, staged: Store) -> bool:
    if staged.hadoop_uri() and not file.store.hadoop_uri():
        return False  # the nodes cannot see this machine's disk
    path = uri(file.store, file.name)
    return bool(_PLAIN_URI.fullmatch(path)) and not path.endswith(_SPECIAL_SUFFIXES)


def _globs(paths: list[str]) -> list[str]:
    """Combines paths into `folder/{a,b}` globs, because a command line cannot fit thousands of full paths."""
    folders: dict[str, list[str]] = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        folders.setdefault(folder, []).append(name)
    return [
        f"{folder}/{names[0]}"
        if len(names) == 1
        else f"{folder}/{{{','.join(names[n : n + _NAMES_PER_GLOB])}}}"
        for folder, names in folders.items()
        for n in range(0, len(names), _NAMES_PER_GLOB)
    ]


class IndexingProgress:
    """Measures progress by the server's indexing count, which works for every engine and deploy mode."""

    def __init__(self, work: SendRequest) -> None:
        self._work, self._shown = work, 0
        self._seen = self._operations()

    def __call__(self) -> bool:
        """Updates the progress display, and returns whether any document has been indexed yet."""
        if (now := self._operations()) is not None:
            # The server's count starts again when a node restarts, and a retried task counts twice.
            new = min(
                max(0, now - (now if self._seen is None else self._seen)), self._work.needed - self._shown
            )
            self._seen, self._shown = now, self._shown + new
            self._work.progress.advance(new)
        return self._shown > 0

    def _operations(self) -> int | None:
        with suppress(Busy, DocbargeError, KeyError):
            index = self._work.destination.index
            stats = self._work.server.attempt(
                lambda client: client.indices.stats(index=index, metric="indexing")
            )
            return int(stats["_all"]["primaries"]["indexing"]["index_total"])
        return None

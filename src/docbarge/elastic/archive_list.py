"""Updates what an index keeps in its mapping: its list of archives, and its choice about restricted files.

The server replaces `_meta` as a whole and has no conditional write for it, so updates need a lock. A run adds
a uniquely named alias to the index, and writes only if it then sees no other run's lock alias. If two runs
try at the same time, at least one of them sees the other's alias.
"""

import random
import secrets
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Any

from docbarge.elastic.faults import ServerError
from docbarge.elastic.indices import LOCK, Index, IndexedArchive, docbarge_meta, own_index, require_index
from docbarge.elastic.server import Server
from docbarge.migrate.versions import WITH_LAST_RUNS
from docbarge.model.runs import Run

# A run holds its lock for only two requests, so a lock older than this was left by a run that died.
_ABANDONED_SECONDS = 30


def update_archives(server: Server, name: str, change: Callable[[Index], Sequence[IndexedArchive]]) -> None:
    """Replaces the archive list with `change(current index)`. `change` may be called several times."""
    index = require_index(server, name)
    if list(change(index)) == index.archives:
        return
    with _locked(server, index.name) as index:
        _put(server, index, docbarge_meta(index.meta, change(index)))


def note_run(server: Server, name: str, is_wanted: Callable[[IndexedArchive], bool], run: Run) -> None:
    """Keeps a run as the last one of the listed archives that are wanted, if there are any."""
    index = own_index(server, name)
    # An older list is left alone, so that a run that fails does not change the index's format.
    if index and index.meta["format"] >= WITH_LAST_RUNS and any(map(is_wanted, index.archives)):
        with _locked(server, index.name) as index:
            noted = [replace(one, last_run=asdict(run)) if is_wanted(one) else one for one in index.archives]
            _put(server, index, docbarge_meta(index.meta, noted))


def update_meta(server: Server, name: str, **values: object) -> Index:
    if not values.items() <= (index := require_index(server, name)).meta.items():
        with _locked(server, index.name) as index:
            _put(server, index, docbarge_meta(index.meta | values, index.archives))
    return require_index(server, name)


def _put(server: Server, index: Index, own: dict[str, Any]) -> None:
    body = {"_meta": index.mappings["_meta"] | own}
    server.call(lambda client: client.indices.put_mapping(index=index.name, body=body))


@contextmanager
def _locked(server: Server, name: str) -> Iterator[Index]:
    # The alias starts with the index's name, so that a role that grants access to the index covers it too.
    mine = f"{name[:200]}{LOCK}{secrets.token_hex(6)}"
    first_seen: dict[str, float] = {}
    while True:
        try:
            server.call(lambda client: client.indices.put_alias(index=name, name=mine))
            index = require_index(server, name)
            if index.locks == [mine]:
                yield index
                return
        finally:
            _unlock(server, name, mine)
        for other in set(index.locks) - {mine}:
            if time.monotonic() - first_seen.setdefault(other, time.monotonic()) > _ABANDONED_SECONDS:
                _unlock(server, name, other)
        time.sleep(random.uniform(0.05, 0.5))


def _unlock(server: Server, name: str, lock: str) -> None:
    with suppress(ServerError):  # the alias is already gone, or another run will remove it as abandoned
        server.call(lambda client: client.indices.delete_alias(index=name, name=lock))

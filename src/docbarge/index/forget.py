"""Taking an archive out of an index."""

import os
from dataclasses import dataclass

from docbarge.elastic.bulk import Action, Refusal, bulk_writer
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Listed, list_archives, own_index, refresh, require_index
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.index.lookup import under_roots
from docbarge.records import spell_exactly
from docbarge.report import SILENT, Reporter
from docbarge.storage.places import is_in_hdfs, open_store


@dataclass(frozen=True)
class Forgotten:
    index: str
    archive: str
    records: str  # the record folder, which is left as it is
    deleted: int


def forget(
    server: Server, archive: str, destination: Destination = Destination(), reporter: Reporter = SILENT
) -> Forgotten:
    """Delete an archive's documents. `archive` is its root as `status` lists it; it need not exist."""
    index = own_index(server, destination.index) or require_index(server, destination.index)
    listed = _find(index.archives, archive, destination.index)
    deleted: list[int] = []
    refused: list[Refusal] = []
    refresh(server, destination.index)
    with reporter.step("Deleting", "documents") as progress:

        def count(taken: int, refusals: list[Refusal]) -> None:
            deleted.append(taken)
            refused.extend(refusals)
            progress.advance(taken)

        with bulk_writer(server, destination.index, destination.max_writers, count) as writer:
            for page in under_roots(server, destination.index, [listed.root]):
                for document_id in page:
                    writer.add(Action.delete(document_id))
    refresh(server, destination.index)
    if refused:
        raise DocbargeError(f"{len(refused)} documents could not be deleted: {refused[0].reason}")
    # Last, so that a run which is cut short can be repeated.
    index = require_index(server, destination.index)
    list_archives(server, index, [other for other in index.archives if other.root != listed.root])
    return Forgotten(destination.index, listed.root, listed.records, sum(deleted))


def _find(archives: list[Listed], typed: str, index: str) -> Listed:
    path = os.path.expanduser(typed)
    roots = {archive.root: archive for archive in archives}
    for root in (typed, spell_exactly(os.path.abspath(path)), spell_exactly(os.path.realpath(path))):
        if typed and root in roots:
            return roots[root]
    if is_in_hdfs(typed) and (root := open_store(typed).place) in roots:
        return roots[root]
    raise UsageError(f"the index {index} has no archive {typed}. It has: {', '.join(roots) or 'none'}.")

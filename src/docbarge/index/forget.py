"""Removes an archive from an index."""

import os
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from docbarge.amounts import counted
from docbarge.catalogue.file import delete_catalogue
from docbarge.elastic import generations
from docbarge.elastic.archive_list import update_archives, update_meta
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, IndexedArchive, own_index, refresh, require_index
from docbarge.elastic.reader import IndexReader
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError, UsageError
from docbarge.index.engines.local import delete_documents
from docbarge.index.lookup import under, under_roots
from docbarge.model.records import decode_path, encode_path
from docbarge.report import SILENT, Reporter
from docbarge.storage.paths import as_listed
from docbarge.storage.places import is_remote, open_store


@dataclass(frozen=True)
class Forgotten:
    index: str
    archive: str
    records: str  # the record folder, which is left as it is
    deleted: int


def forget(
    server: Server, archive: str, destination: Destination | str = Destination(), reporter: Reporter = SILENT
) -> Forgotten:
    """Deletes an archive's documents. `archive` is its root as `status` lists it, and need not exist."""
    destination = Destination.of(destination)
    name = destination.index
    indices = generations.unfinished(server, name) | {
        name: own_index(server, name) or require_index(server, name)
    }
    listed = _find([one for index in indices.values() for one in index.archives], archive, name)
    for alias in indices:
        if alias != name:  # its files keep the text, so it is not resumed
            update_meta(server, alias, begun_from="")
        # If this run is stopped, the gate keeps the rest of the archive from coming back.
        update_archives(server, alias, partial(_with_forgotten, listed.root))
        refresh(server, alias)
        documents = chain.from_iterable(under_roots(server, alias, [listed.root]))
        with reporter.step("Deleting", "documents") as progress:
            deleted = delete_documents(server, alias, documents, destination.max_writers, progress)
        if left := IndexReader(server, alias, with_sections=True).count(under([listed.root])):
            raise DocbargeError(
                f"the index {alias} still has {counted(left, 'document')} of {listed.root}. "
                "Stop any run that is loading the archive, and run the same command again."
            )
        # The archive leaves the list last, so that an interrupted run can be repeated.
        update_archives(server, alias, lambda now: [one for one in now.archives if one.root != listed.root])
    delete_catalogue(decode_path(listed.records))  # it names the archive's files
    return Forgotten(name, listed.root, listed.records, deleted)


def _with_forgotten(root: str, index: Index) -> list[IndexedArchive]:
    return [replace(one, is_forgotten=True) if one.root == root else one for one in index.archives]


def _find(archives: list[IndexedArchive], typed: str, index: str) -> IndexedArchive:
    path = os.path.expanduser(typed)
    roots = {archive.root: archive for archive in archives}
    for root in (
        typed,
        encode_path(os.path.abspath(path)),
        encode_path(as_listed(os.path.realpath(path))),
    ):
        if typed and root in roots:
            return roots[root]
    if is_remote(typed) and (root := open_store(typed).place) in roots:
        return roots[root]
    raise UsageError(f"the index {index} has no archive {typed}. It has: {', '.join(roots) or 'none'}.")

"""Whether an index takes restricted files: those that not everyone who can enter their archive can read."""

from pathlib import Path

from docbarge.elastic.archive_list import update_meta
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, Restricted, ensure_index, own_index, refresh
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.home import data_folder, make_private
from docbarge.index.archives import IncomingArchive
from docbarge.index.gate import Gate
from docbarge.index.withdraw import explain_unjudged, unjudged_archives
from docbarge.model.vectors import VectorModel
from docbarge.sandbox import cluster


def choice_for(server: Server, destination: Destination, index: Index | None) -> Restricted:
    """Returns the choice that is given, or else the index's. Only the user's own sandbox needs none."""
    if destination.restricted:
        return Restricted(destination.restricted)
    if index:
        return index.restricted
    if not cluster.is_own(server.target.urls):
        return Restricted.UNDECIDED
    return Restricted.SKIP if _note_of_skip(destination.index).exists() else Restricted.INCLUDE


def check_choice(server: Server, destination: Destination, incoming: IncomingArchive | None = None) -> None:
    """Raises if the index cannot begin to skip restricted files, since it does not know which those are.

    `incoming` is an archive whose permissions this run brings.
    """
    index = own_index(server, destination.index) if destination.restricted == Restricted.SKIP else None
    if index and index.restricted is Restricted.INCLUDE:
        refresh(server, index.name)
        gate, known = Gate.over(index.archives, Restricted.SKIP), incoming.roots(index) if incoming else ()
        if roots := unjudged_archives(server, index.name, gate, but=known):
            raise UsageError(f"--restricted skip must wait: {explain_unjudged(roots)}. Nothing was changed.")


def ensure_with_choice(
    server: Server, destination: Destination, text_bytes: int, model: VectorModel | None = None
) -> Index:
    """Creates the index if needed, and makes it remember the destination's choice."""
    choice = choice_for(server, destination, None)
    index = ensure_index(server, destination.index, destination.layout, text_bytes, choice, model)
    return with_choice(server, destination, index)


def with_choice(server: Server, destination: Destination, index: Index) -> Index:
    """Makes the index remember the destination's choice, and returns it as it then is."""
    choice = choice_for(server, destination, index)
    if cluster.is_own(server.target.urls):
        note = _note_of_skip(index.name.rpartition("-")[0])
        if choice is Restricted.SKIP:
            make_private(note.parent)
            note.touch()
        else:
            note.unlink(missing_ok=True)
    return index if choice is index.restricted else update_meta(server, index.name, restricted=choice)


def _note_of_skip(index: str) -> Path:
    """A new index of the sandbox takes restricted files unasked, so `skip` must outlive a deleted one."""
    return data_folder() / "skips-restricted" / index

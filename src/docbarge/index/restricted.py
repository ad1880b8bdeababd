"""Whether an index takes restricted files: those that not everyone who can enter their archive can read."""

from collections.abc import Iterator

from docbarge.elastic.archive_list import update_mark
from docbarge.elastic.destination import Destination
from docbarge.elastic.indices import Index, Restricted, ensure_index
from docbarge.elastic.server import Server
from docbarge.index.lookup import Indexed, matching
from docbarge.sandbox import cluster


def choice_for(server: Server, index: Index | None, given: str | None = None) -> Restricted:
    """Returns the choice that is given, or else the index's. Only the user's own sandbox needs none."""
    if given:
        return Restricted(given)
    if index:
        return index.restricted
    return Restricted.INCLUDE if cluster.is_own(server.target.urls) else Restricted.UNDECIDED


def ensure_with_choice(server: Server, destination: Destination, text_bytes: int) -> Index:
    """Creates the index if needed, and makes it remember the destination's choice."""
    choice = choice_for(server, None, destination.restricted)
    index = ensure_index(server, destination.index, destination.layout, text_bytes, choice)
    return update_mark(server, index.name, restricted=choice) if destination.restricted else index


def restricted_documents(server: Server, index: str) -> Iterator[Indexed]:
    """Yields the index's restricted documents, of every archive."""
    for page in matching(server, index, {"term": {"restricted": True}}):
        yield from page

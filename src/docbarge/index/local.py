"""The local engine: bulks from this process."""

from collections.abc import Iterable

from docbarge.documents import to_document
from docbarge.elastic.bulk import Action, Listener, Refusal, bulk_writer
from docbarge.elastic.server import Server
from docbarge.records import BadRecord


def send_lines(
    server: Server, index: str, lines: Iterable[tuple[str, bytes]], writers: int, listener: Listener
) -> None:
    """Send tidy lines, each given with its id."""
    with bulk_writer(server, index, writers, listener) as writer:
        for line_id, line in lines:
            try:
                writer.add(Action.put(to_document(line)))
            except BadRecord as error:
                writer.tell(0, [Refusal(line_id, str(error))])

"""Sends and deletes documents with bulk requests from this process. The local engine uses this."""

from collections.abc import Iterable

from docbarge.elastic.bulk import Action, BulkListener, Refusal, bulk_writer
from docbarge.elastic.indices import refresh
from docbarge.elastic.server import Server
from docbarge.errors import DocbargeError
from docbarge.index.lookup import Indexed
from docbarge.model.records import BadRecord
from docbarge.report import Progress


def send_lines(
    server: Server, index: str, lines: Iterable[tuple[str, bytes]], writers: int, listener: BulkListener
) -> None:
    """Sends (id, line) pairs to the index. The lines must already have been cleaned by `normalize_line`."""
    with bulk_writer(server, index, writers, listener) as writer:
        for line_id, line in lines:
            try:
                writer.add_record(line)
            except BadRecord as error:
                writer.report(0, [Refusal(line_id, str(error))])


def send_deletions(
    server: Server, index: str, documents: Iterable[Indexed], writers: int, listener: BulkListener
) -> None:
    with bulk_writer(server, index, writers, listener) as writer:
        for document in documents:
            writer.add(Action.delete(document.id, document.section_of))
    refresh(server, index)


def delete_documents(
    server: Server, index: str, documents: Iterable[Indexed], writers: int, progress: Progress
) -> int:
    """Deletes the documents and returns how many, not counting further sections.

    Raises if the server refuses to delete any of them.
    """
    deleted: list[int] = []
    refused: list[Refusal] = []

    def count(taken: int, refusals: list[Refusal]) -> None:
        deleted.append(taken)
        refused.extend(refusals)
        progress.advance(taken)

    send_deletions(server, index, documents, writers, count)
    if refused:
        raise DocbargeError(f"{len(refused)} documents could not be deleted: {refused[0].reason}")
    return sum(deleted)

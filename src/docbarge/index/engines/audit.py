"""Checks the result of a Spark job that was submitted by hand, without docbarge's driver.

The check is needed because the connector does not report which documents the server refused.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import Any

from docbarge.elastic.indices import refresh
from docbarge.elastic.reader import PAGE
from docbarge.elastic.server import Server
from docbarge.elastic.target import Target
from docbarge.index.lookup import of_ids
from docbarge.model.documents import fingerprint, to_documents
from docbarge.model.records import BadRecord, normalize_line

_NAMED = 1000
_ABSENT = "the server refused it, or another line has its id"


@dataclass
class Audit:
    read: int = 0
    refused: int = 0
    named: list[str] = field(default_factory=list)

    def refuse(self, file: str, why: str) -> None:
        self.refused += 1
        if len(self.named) < _NAMED:
            self.named.append(f"refused in {file}: {why}")

    def __add__(self, other: "Audit") -> "Audit":
        return Audit(
            self.read + other.read, self.refused + other.refused, (self.named + other.named)[:_NAMED]
        )


def audit(server: Server, for_tasks: Target, index: str, map_partitions: Callable[[Any], Any]) -> Audit:
    """Look each line up in the index, on the executors."""
    refresh(server, index)
    total: Audit = sum(map_partitions(partial(_audit_lines, for_tasks, index)).collect(), Audit())
    return total


def _audit_lines(target: Target, index: str, lines: Iterable[tuple[bytes, str]]) -> list[Audit]:
    server, found = Server(target), Audit()

    def expected() -> Iterator[tuple[list[str], str, str, str]]:
        for raw, file in lines:
            if (line := normalize_line(bytes(raw))).strip():
                found.read += 1
                try:
                    paths = {document.id: document.path for document in to_documents(line)}
                except BadRecord as error:
                    found.refuse(file, str(error))
                else:
                    yield list(paths), fingerprint(line), next(iter(paths.values())), file

    rows = expected()
    while page := list(islice(rows, PAGE)):
        ids, held = chain.from_iterable(row[0] for row in page), dict[str, str]()
        while some := list(islice(ids, PAGE)):
            held |= {one.id: one.fingerprint for one in of_ids(server, index, some)}
        for document_ids, wanted, path, file in page:
            if any(held.get(document_id) != wanted for document_id in document_ids):
                found.refuse(file, f"{path}: {_ABSENT}")
    return [found]

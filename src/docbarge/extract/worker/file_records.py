"""The last step for one file's documents: the enrichers see them, and they become records."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from docbarge.enrich.api import DocumentText, Enricher, Fields
from docbarge.extract.settings.own_fields import is_field_name
from docbarge.extract.worker.overlay import Located, to_entry
from docbarge.extract.worker.status import WorkerStatus
from docbarge.extract.worker.stored import StoredReadings
from docbarge.extract.worker.task import RecordEntry, Task
from docbarge.model.records import page_edges
from docbarge.model.vectors import PACKED
from docbarge.text import one_line

_BATCH_BYTES = 8 << 20

_Result = list[Any]  # as in `Row.results`


class FileRecords:
    """Takes a file's documents, the file's own last, and passes their records to `emit`."""

    def __init__(
        self, task: Task, emit: Callable[[RecordEntry], None], status: WorkerStatus, stored: StoredReadings
    ) -> None:
        self._task, self._emit, self._status, self._stored = task, emit, status, stored
        self._config = config = task.config
        self._enrichers = () if config.plain else config.text_enrichers
        running = [one.batch_size for one in self._enrichers if one.name in config.running]
        self._batch_size = max(running, default=1)
        self._batch: list[Located] = []
        self._bytes = 0
        self._unfinished: set[str] = set()  # the enrichers that some document of this file waits for
        self._failures = dict(task.crashed)  # the last of each enricher
        self._computed: dict[tuple[str, str], _Result] = {}  # by a costly enricher and the text's hash

    def add(self, document: Located) -> None:
        self._batch.append(document)
        self._bytes += sum(map(len, document.content.text))
        if document.row.member and len(self._batch) < self._batch_size and self._bytes < _BATCH_BYTES:
            return
        batch, self._batch, self._bytes = self._batch, [], 0
        earlier = [one.content.extra.get("results") or {} for one in batch]
        for one in batch:
            one.content.extra["results"] = {}
        for number, enricher in enumerate(self._enrichers, 1):
            self._status.set_enricher(number)
            self._enrich(enricher, batch, [results.get(enricher.name) for results in earlier])
        self._status.set_enricher(0)
        for one in batch:
            self._emit(to_entry(self._config, one) if one.row.member else self._outer_entry(one))

    def _enrich(self, enricher: Enricher, batch: list[Located], earlier: list[_Result | None]) -> None:
        wanted: list[tuple[Located, DocumentText, str]] = []
        for document, result in zip(batch, earlier, strict=True):
            if not (result and result[0] == enricher.version):
                content = document.content
                text = DocumentText(document.row.type, content.text, page_edges(content.about), content.title)
                if enricher.name not in self._task.crashed and not enricher.wants(text):
                    continue
                digest = _digest(text) if enricher.is_costly else ""
                if copied := digest and self._of_copy(enricher, document.row.checksum, digest):
                    result = copied
                elif self._may_run(enricher, document):
                    wanted.append((document, text, digest))
                else:
                    self._unfinished.add(enricher.name)
            if result:  # one of an earlier version stays until it has been replaced
                document.content.extra["results"][enricher.name] = result
        if wanted:
            self._run(enricher, wanted)

    def _of_copy(self, enricher: Enricher, checksum: str, digest: str) -> _Result | None:
        if computed := self._computed.get((enricher.name, digest)):
            return computed
        for stored in self._stored.find(checksum) if checksum else ():
            is_of_text = stored.row.results.get(enricher.name, [])[::2] == [enricher.version, digest]
            if is_of_text and (result := self._stored.results(stored).get(enricher.name)):
                return result
        return None

    def _may_run(self, enricher: Enricher, document: Located) -> bool:
        if enricher.name in self._task.crashed:
            return False
        if not enricher.is_costly:
            return not self._config.lacks(enricher)
        return enricher.name in self._config.running and document.row.checksum not in self._task.deferred

    def _run(self, enricher: Enricher, wanted: list[tuple[Located, DocumentText, str]]) -> None:
        """Equal texts are given to a costly enricher once."""
        enricher.beat, enricher.cores = self._status.beat, self._status.cores
        found = self._fields_of(
            enricher, {digest or document.row.id: text for document, text, digest in wanted}
        )
        for document, _, digest in wanted:
            results, fields = document.content.extra["results"], found.get(digest or document.row.id)
            if fields is None:
                self._unfinished.add(enricher.name)
            elif digest:
                results[enricher.name] = self._computed[enricher.name, digest] = [
                    enricher.version,
                    fields,
                    digest,
                ]
            else:
                results[enricher.name] = [enricher.version, fields]

    def _fields_of(self, enricher: Enricher, texts: dict[str, DocumentText]) -> dict[str, Fields]:
        """Leaves out the documents on which the enricher fails."""
        try:
            return dict(zip(texts, map(_checked, enricher.run(list(texts.values()))), strict=True))
        except Exception as error:
            if len(texts) > 1:
                alone = (self._fields_of(enricher, {key: text}) for key, text in texts.items())
                return {key: fields for found in alone for key, fields in found.items()}
            # The message of any other error may quote the text.
            self._failures[enricher.name] = (
                str(error) if isinstance(error, _BadName) else type(error).__name__
            )
            return {}

    def _outer_entry(self, file: Located) -> RecordEntry:
        failed = [
            one for one in self._enrichers if one.name in self._failures and one.name in self._unfinished
        ]
        file.content.extra["failures"] = [f"{one.label} failed: {self._failures[one.name]}" for one in failed]

        def tag(enricher: Enricher) -> str:
            """An unfinished enricher is named too, so that its results are dropped if it is turned off."""
            if enricher.name not in self._unfinished:
                return enricher.tag
            return f"{enricher.tag}!{enricher.failures(file.row) + (enricher in failed)}"

        return to_entry(self._config, file, enriched=" ".join(map(tag, self._enrichers)))


class _BadName(Exception):
    pass


def _digest(document: DocumentText) -> str:
    digest = hashlib.sha256(repr((document.type, document.title, document.page_starts)).encode())
    for piece in document.pieces:
        digest.update(piece)
    return digest.hexdigest()[:16]


def _checked(fields: Fields) -> Fields:
    if not all(map(is_field_name, fields)):
        raise _BadName("a field's name can have only lower-case letters, digits, _ and -")
    return {name: value if name == PACKED else _one_line(value) for name, value in fields.items()}


def _one_line(value: str | Sequence[str]) -> str | list[str]:
    return one_line(value) if isinstance(value, str) else list(map(one_line, value))

"""The readings that record folders already hold, by the checksum of the content.

A catalogue says where they are, and a worker fetches only the rows and lines that it needs.
"""

import errno
import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from docbarge.catalogue.content import ContentIndex, Offsets, RecordPosition
from docbarge.errors import DocbargeError
from docbarge.extract.worker.content import Content
from docbarge.extract.worker.task import RecordEntry
from docbarge.folder.rows import CHECKSUM_DIGITS, Row
from docbarge.formats.api import OcrPage
from docbarge.model.documents import fingerprint
from docbarge.model.records import decode, normalize_line, split_pages
from docbarge.storage.store import Store

_BLOCK = 128 << 10
_BLOCKS_KEPT = 32


class ReadingSource(NamedTuple):
    """A record folder, and the path of its catalogue on this machine."""

    catalogue: str
    records: Store


class StoredReading(NamedTuple):
    row: Row
    source: int  # the number of its `ReadingSource`
    position: RecordPosition

    @property
    def bytes_of_members(self) -> int:
        return self.position.own[0] - self.position.first[0]


class PartGone(Exception):
    """A part that the catalogue lists is gone, or does not match its side file."""


class StoredReadings:
    """Looks up readings in record folders. The run's own comes first."""

    def __init__(self, sources: Sequence[ReadingSource] = ()) -> None:
        self._stores = [source.records for source in sources]
        self._indices = [ContentIndex(source.catalogue) for source in sources]
        self._block = lru_cache(_BLOCKS_KEPT)(self._fetch)

    def find(self, checksum: str, document_id: str = "") -> list[StoredReading]:
        """Returns the stored readings of this content, including that of `document_id` if it has one."""
        found, checksum = [], checksum[:CHECKSUM_DIGITS]
        for source, index in enumerate(self._indices):
            for position in index.find(checksum, document_id):
                try:
                    (row,) = self._rows(source, position, position.own, 1)
                except PartGone:
                    continue
                if row.checksum == checksum:
                    found.append(StoredReading(row, source, position))
        return found

    def entries(self, stored: StoredReading) -> Iterator[RecordEntry]:
        """Returns the members' records, followed by the document's own. Iterating may raise PartGone."""
        return self._entries(stored, stored.position.first, stored.row.members + 1)

    def results(self, stored: StoredReading) -> dict[str, list[Any]]:
        """Returns the enrichers' results in full, which a row does not have."""
        try:
            ((line, row),) = self._entries(stored, stored.position.own, 1)
        except PartGone:
            return {}
        return Content.of_record(line, row)[0].extra["results"] or {}

    def ocr(self, found: Iterable[StoredReading], version: str) -> dict[int, OcrPage]:
        """Returns the best stored OCR text for each page. If several are equal, the run's own folder wins."""
        pages: list[tuple[int, OcrPage]] = []
        with_ocr = (stored for stored in found if stored.row.has_own_ocr)
        for stored in sorted(with_ocr, key=lambda one: (one.source, one.position.part), reverse=True):
            try:
                ((line, row),) = self._entries(stored, stored.position.own, 1)
            except PartGone:
                continue
            pages += _ocr_pages(line, row)

        def rank(page: OcrPage) -> tuple[bool, ...]:
            return page.version == version, page.version.startswith(version), not page.is_guess

        return dict(sorted(pages, key=lambda pair: rank(pair[1])))

    def _entries(self, stored: StoredReading, start: Offsets, count: int) -> Iterator[RecordEntry]:
        rows = self._rows(stored.source, stored.position, start, count)
        for row, line in zip(
            rows, self._lines(stored.source, stored.position.part.file, start[0]), strict=False
        ):
            if fingerprint(line := normalize_line(line)) != row.fingerprint:
                raise PartGone
            yield line, row

    def _rows(self, source: int, position: RecordPosition, start: Offsets, count: int) -> Iterator[Row]:
        for line in islice(self._lines(source, position.part.side_file, start[1]), count):
            try:
                yield Row(*json.loads(line))
            except (ValueError, TypeError):
                raise PartGone from None

    def _lines(self, source: int, file: str, offset: int) -> Iterator[bytes]:
        """Yields lines from `offset` on, for as long as the caller asks for them.

        The caller knows how many lines there are, so reaching the end of the file raises PartGone.
        """
        number, start = divmod(offset, _BLOCK)
        pieces: list[bytes] = []
        while block := self._block(source, file, number):
            while (end := block.find(b"\n", start)) >= 0:
                yield b"".join([*pieces, block[start:end]])
                pieces, start = [], end + 1
            pieces.append(block[start:])
            number, start = number + 1, 0
        raise PartGone

    def _fetch(self, source: int, file: str, number: int) -> bytes:
        try:
            return self._stores[source].read_range(file, number * _BLOCK, _BLOCK)
        except FileNotFoundError:
            raise PartGone from None
        except DocbargeError as error:  # treating this as unknown content would lose its OCR text
            raise OSError(errno.EIO, "the record folder failed") from error


def _ocr_pages(line: bytes, row: Row) -> Iterator[tuple[int, OcrPage]]:
    """A row has a page's text from OCR only if that differs from the page's text in the record."""
    record = decode(line)
    starts = record.meta.get("page_starts", [])
    pages = split_pages(record.text, [*starts, record.meta.get("pages_end", len(record.text))])[:-1]
    for index, text, *about in (row.extra or {})["ocr"]:
        yield index, OcrPage((pages or [record.text])[index] if text is None else text, *about)

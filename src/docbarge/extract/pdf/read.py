"""Read a PDF, and say how much of it was read."""

from collections.abc import Sequence
from contextlib import closing, suppress
from itertools import groupby
from typing import BinaryIO

from docbarge.extract.context import Context
from docbarge.extract.pdf.document import Condition, Document, Page, Unopenable
from docbarge.extract.pdf.fallback import CheckedDocument, open_with_pdfminer
from docbarge.extract.pdf.metadata import with_metadata
from docbarge.extract.pdf.pdfium.document import PdfiumDocument
from docbarge.extract.pdf.source import Source
from docbarge.extract.reading import Cause, Heartbeat, Locked, PdfEngine, Reading
from docbarge.records import Status
from docbarge.text import LINE_BREAK, flatten

_CUT_SHORT = "the file is cut short"
# A file of a few bytes can claim a million pages.
_MAX_DAMAGED_IN_A_ROW = 1000
_MAX_RANGES_NAMED = 20


def read_pdf(file: BinaryIO, context: Context) -> Reading:
    """A bad document gives a status. Only a failure to read the file, or to get memory, raises."""
    source = Source(file)
    try:
        reading = _read_source(source, context.pdf_engine(), context.beat)
    except Locked:
        reading = Reading(Status.ENCRYPTED, "needs a password")
    except Unopenable as error:
        reading = Reading.failure(Cause.CORRUPT, _why_unopenable(source, error))
    source.check()
    return reading


def _read_source(source: Source, engine: PdfEngine, beat: Heartbeat) -> Reading:
    if engine is PdfEngine.PDFIUM:
        with suppress(Unopenable), closing(PdfiumDocument(source)) as document:
            return _read_document(CheckedDocument(document, source), source, beat)
    return _read_document(open_with_pdfminer(source), source, beat)


def _read_document(document: Document, source: Source, beat: Heartbeat) -> Reading:
    pages = _read_pages(document, range(document.page_count), beat)
    texts = [_text_of(page) for page in pages]
    damaged = _numbers(pages, Condition.DAMAGED) + list(range(len(pages) + 1, document.page_count + 1))
    scanned = _numbers(pages, Condition.SCANNED)
    garbled = _numbers(pages, Condition.GARBLED)
    errors = [_CUT_SHORT] if source.is_cut_short() else []
    if not document.has_all_pages:
        errors.append("the list of pages is lost, so some may be missing")
    is_partial = bool(damaged or errors)
    if (is_partial or not pages) and not (any(texts) or scanned or garbled):
        raise Unopenable("no page can be read")

    faults = {"cannot read": damaged, "scanned:": scanned, "no usable characters on": garbled}
    errors += [f"{fault} {_name_pages(numbers)}" for fault, numbers in faults.items() if numbers]
    if is_partial:
        status = Status.PARTIAL
    elif scanned or garbled:
        status = Status.NEEDS_OCR
    else:
        status = Status.OK if any(texts) else Status.EMPTY
    reading = Reading(status, "; ".join(errors), texts, scans=len(scanned) + len(garbled))
    return with_metadata(reading, document.info())


def _read_pages(document: Document, indices: range, beat: Heartbeat) -> list[Page]:
    pages = []
    damaged_in_a_row = 0
    for index in indices:
        beat()
        page = document.page(index)
        pages.append(page)
        damaged_in_a_row = damaged_in_a_row + 1 if page.condition is Condition.DAMAGED else 0
        if damaged_in_a_row == _MAX_DAMAGED_IN_A_ROW:
            break
    return pages


def _text_of(page: Page) -> str:
    if not page.notes:
        return page.text
    # One field can have several widgets, and each gives its value.
    notes = dict.fromkeys(map(flatten, page.notes))
    return LINE_BREAK.join(filter(None, [page.text, *notes]))


def _numbers(pages: Sequence[Page], condition: Condition) -> list[int]:
    return [number for number, page in enumerate(pages, 1) if page.condition is condition]


def _name_pages(numbers: Sequence[int]) -> str:
    """As in `page 2` or `pages 2, 5-9`."""
    ranges = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in pairs)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    if len(ranges) > _MAX_RANGES_NAMED:
        ranges[_MAX_RANGES_NAMED:] = [f"... ({len(numbers)} in all)"]
    return f"{'pages' if len(numbers) > 1 else 'page'} {', '.join(ranges)}"


def _why_unopenable(source: Source, error: Unopenable) -> str:
    if not source.size:
        return "the file is empty"
    if not source.at(0, 5).startswith(b"%PDF"):
        return "the file has no PDF header"
    return _CUT_SHORT if source.is_cut_short() else str(error)

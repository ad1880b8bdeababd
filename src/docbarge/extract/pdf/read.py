"""Read a PDF, and say how much of it was read."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import BinaryIO

from docbarge.extract.context import Context
from docbarge.extract.ocr.scans import read_scans
from docbarge.extract.page_ranges import ILLEGIBLE, name_faults
from docbarge.extract.pdf.document import Condition, Page, PdfDocument, Unopenable
from docbarge.extract.pdf.fallback import CheckedDocument, open_with_pdfminer
from docbarge.extract.pdf.metadata import with_metadata
from docbarge.extract.pdf.passwords import unlock
from docbarge.extract.pdf.pdfium.document import PdfiumDocument
from docbarge.extract.pdf.scans import recognise, with_ocr
from docbarge.extract.pdf.source import PdfSource
from docbarge.extract.reading import Cause, Locked, PdfEngine, Reading
from docbarge.records import Status
from docbarge.text import LINE_BREAK, flatten

_CUT_SHORT = "the file is cut short"
# A file of a few bytes can claim a million pages.
_MAX_DAMAGED_IN_A_ROW = 1000
_UNUSABLE = (Condition.SCANNED, Condition.GARBLED)
_FAULTS = {
    Condition.DAMAGED: "cannot read",
    Condition.OCR_FAILED: "OCR failed on",
    Condition.ILLEGIBLE: ILLEGIBLE,
    Condition.SCANNED: "scanned:",
    Condition.GARBLED: "no usable characters on",
}


def read_pdf(file: BinaryIO, context: Context) -> Reading:
    """A bad document gives a status. Only a failure to read the file, or to get memory, raises."""
    source = PdfSource(file)
    try:
        reading = _read_source(source, context)
    except Locked:
        reading = Reading(Status.ENCRYPTED, "needs a password")
    except Unopenable as error:
        reading = Reading.failure(Cause.CORRUPT, _why_unopenable(source, error))
    source.check()
    return reading


def _read_source(source: PdfSource, context: Context) -> Reading:
    if context.pdf_engine() is PdfEngine.PDFIUM:
        with suppress(Unopenable), closing(unlock(partial(PdfiumDocument, source), context)) as document:
            document.share_pages(context)
            return _read_document(CheckedDocument(document, source), source, context)
    return _read_document(unlock(partial(open_with_pdfminer, source), context), source, context)


def _read_document(document: PdfDocument, source: PdfSource, context: Context) -> Reading:
    pages, is_cut = _read_pages(document, context)
    scanned = _indices(pages, *_UNUSABLE)
    others = [
        index for index, page in enumerate(pages) if page.condition not in (*_UNUSABLE, Condition.DAMAGED)
    ]
    pages += [Page(Condition.BLANK if is_cut else Condition.DAMAGED)] * (document.page_count - len(pages))
    losses = [_CUT_SHORT] if source.is_cut_short() else []
    if not document.has_all_pages:
        losses.append("the list of pages is lost, so some may be missing")
    is_damaged = losses or not pages or _indices(pages, Condition.DAMAGED)
    if is_damaged and not (any(map(_text_of, pages)) or _indices(pages, *_UNUSABLE)):
        raise Unopenable("no page can be read")

    if document.is_dynamic_form:
        losses.append("its XFA form is not read")
    scans = read_scans(scanned, others, partial(recognise, document, source, context), context)
    for member in document.attachments():
        if not context.take(member):
            break
    reading = replace(
        _reading_of(with_ocr(pages, scans), losses, len(scans.waiting)),
        cut=is_cut,
        ocr=scans.read,
        ocr_failures=len(scans.failed),
    )
    return with_metadata(reading, document.info(), document.xmp())


def _read_pages(document: PdfDocument, context: Context) -> tuple[list[Page], bool]:
    """The pages, and whether the text limit ended the reading."""
    pages: list[Page] = []
    damaged_in_a_row = characters = 0
    for index in range(document.page_count):
        if characters > context.max_text:
            return pages, True
        context.beat()
        page = document.page(index)
        pages.append(page)
        characters += len(page.text)
        damaged_in_a_row = damaged_in_a_row + 1 if page.condition is Condition.DAMAGED else 0
        if damaged_in_a_row == _MAX_DAMAGED_IN_A_ROW:
            break
    return pages, False


def _reading_of(pages: Sequence[Page], losses: list[str], scans: int) -> Reading:
    texts = [_text_of(page) for page in pages]
    errors = losses + name_faults({fault: _indices(pages, kind) for kind, fault in _FAULTS.items()})
    if scans and not losses and not _indices(pages, Condition.DAMAGED):
        return Reading(Status.NEEDS_OCR, "; ".join(errors) or "every page waits for OCR", texts, scans=scans)
    if errors:
        return Reading(Status.PARTIAL, "; ".join(errors), texts, scans=scans)
    return Reading(Status.OK if any(texts) else Status.EMPTY, pages=texts)


def _indices(pages: Sequence[Page], *conditions: Condition) -> list[int]:
    return [index for index, page in enumerate(pages) if page.condition in conditions]


def _text_of(page: Page) -> str:
    if not page.notes:
        return page.text
    # One field can have several widgets, and each gives its value.
    notes = dict.fromkeys(map(flatten, page.notes))
    return LINE_BREAK.join(filter(None, [page.text, *notes]))


def _why_unopenable(source: PdfSource, error: Unopenable) -> str:
    if not source.size:
        return "the file is empty"
    if not source.at(0, 5).startswith(b"%PDF"):
        return "the file has no PDF header"
    return _CUT_SHORT if source.is_cut_short() else str(error)

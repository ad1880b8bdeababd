"""OCR of a PDF's pages. PDFium draws them, whichever engine read their text."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from docbarge.extract.context import Context
from docbarge.extract.ocr.merge import merge
from docbarge.extract.ocr.scans import Recognition, Scans
from docbarge.extract.pdf.document import Condition, Page, PdfDocument, Unopenable
from docbarge.extract.pdf.judge import letters_in_words
from docbarge.extract.pdf.passwords import unlock
from docbarge.extract.pdf.pdfium.document import PdfiumDocument
from docbarge.extract.pdf.source import PdfSource
from docbarge.extract.reading import Locked, OcrPage
from docbarge.text import LINE_BREAK, flatten


def recognise(
    document: PdfDocument, source: PdfSource, context: Context, indices: Sequence[int]
) -> Recognition:
    # Pillow alone takes longer to import than most documents take to read.
    from docbarge.extract.ocr.pages import read_pictures
    from docbarge.extract.pdf.pdfium.render import render

    with suppress(Unopenable, Locked), closing(unlock(partial(PdfiumDocument, source), context)) as drawn:
        # Where the engines count differently, an index may mean another page.
        if drawn.page_count == document.page_count:
            return read_pictures(indices, partial(render, drawn), context)
    return Recognition({}, [])


def with_ocr(pages: Sequence[Page], scans: Scans) -> list[Page]:
    read = {index: replace(pages[index], condition=Condition.OCR_FAILED) for index in scans.failed}
    for index, seen in scans.read.items():
        read[index] = _with_text(pages[index], _lines_of(seen, pages[index]))
        # Under --ocr always, the page's own text may be whole.
        if seen.is_illegible and pages[index].condition is not Condition.READ:
            read[index] = replace(read[index], condition=Condition.ILLEGIBLE)
    return [read.get(index, page) for index, page in enumerate(pages)]


def _lines_of(seen: OcrPage, page: Page) -> str:
    lines = seen.text.replace(LINE_BREAK, "\n")
    if seen.is_from_record and (notes := LINE_BREAK.join(dict.fromkeys(map(flatten, page.notes)))):
        return (
            merge(notes, lines).removeprefix(notes).replace(LINE_BREAK, "\n").strip()
        )  # they are added later
    return lines


def _with_text(page: Page, recognised: str) -> Page:
    if page.condition is Condition.GARBLED:
        if not recognised:
            return page
        # What little OCR finds in a language that it lacks must not displace the page's sound words.
        if letters_in_words(recognised) >= letters_in_words(page.text) / 2:
            page = replace(page, text="")
    return replace(page, condition=Condition.READ, text=merge(page.text, recognised))

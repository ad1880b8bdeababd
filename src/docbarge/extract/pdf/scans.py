"""OCR of a PDF's pages. PDFium draws them, whichever engine read their text."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from docbarge.extract.context import Context
from docbarge.extract.ocr.merge import merge
from docbarge.extract.ocr.pages import read_pictures
from docbarge.extract.pdf.document import Condition, Document, Page, Unopenable
from docbarge.extract.pdf.judge import letters_in_words
from docbarge.extract.pdf.passwords import unlock
from docbarge.extract.pdf.pdfium.document import PdfiumDocument
from docbarge.extract.pdf.pdfium.render import render
from docbarge.extract.pdf.source import Source
from docbarge.extract.reading import Locked


def with_ocr(
    pages: Sequence[Page], indices: Sequence[int], document: Document, source: Source, context: Context
) -> list[Page]:
    texts: dict[int, str] = {}
    illegible: list[int] = []
    with suppress(Unopenable, Locked), closing(unlock(partial(PdfiumDocument, source), context)) as drawn:
        # Where the engines count differently, an index may mean another page.
        if drawn.page_count == document.page_count:
            texts, illegible = read_pictures(indices, partial(render, drawn), context)
    read = {index: _with_text(pages[index], texts.get(index)) for index in indices}
    for index in illegible:
        if pages[index].condition is not Condition.READ:  # under --ocr always, its own text may be whole
            read[index] = replace(read[index], condition=Condition.ILLEGIBLE)
    return [read.get(index, page) for index, page in enumerate(pages)]


def _with_text(page: Page, recognised: str | None) -> Page:
    if recognised is None:
        return replace(page, condition=Condition.OCR_FAILED)
    if page.condition is Condition.GARBLED:
        if not recognised:
            return page
        # What little OCR finds in a language that it lacks must not displace the page's sound words.
        if letters_in_words(recognised) >= letters_in_words(page.text) / 2:
            page = replace(page, text="")
    return replace(page, condition=Condition.READ, text=merge(page.text, recognised))

"""Read a PDF."""

from typing import BinaryIO

import pypdfium2

from docbarge.extract.reading import Cause, Heartbeat, PdfEngine, Reading
from docbarge.records import Status
from docbarge.text import flatten


def read_pdf(file: BinaryIO, engine: PdfEngine, beat: Heartbeat) -> Reading:
    file.seek(0)
    pages = []
    try:
        with pypdfium2.PdfDocument(file) as document:
            for page in document:
                beat()
                pages.append(flatten(page.get_textpage().get_text_range().replace("\ufffe", "")))
                page.close()
    except pypdfium2.PdfiumError as error:
        if error.err_code == pypdfium2.raw.FPDF_ERR_PASSWORD:
            return Reading(Status.ENCRYPTED, "needs a password")
        return Reading.failure(Cause.CORRUPT, str(error))
    return Reading(Status.OK if any(pages) else Status.EMPTY, pages=pages)

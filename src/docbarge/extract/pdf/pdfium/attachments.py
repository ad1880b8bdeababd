"""Files embedded in a document."""

import ctypes
import io
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as api

from docbarge.extract.context import Member
from docbarge.extract.pdf.document import LOST_ATTACHMENT
from docbarge.extract.pdf.metadata import iso_pdf_date
from docbarge.extract.pdf.pdfium.strings import fetch_string
from docbarge.extract.reading import Cause, ReadFailure


def listed_files(document: Any) -> Iterator[Member]:
    for index in range(api.FPDFDoc_GetAttachmentCount(document)):
        yield _member(api.FPDFDoc_GetAttachment(document, index))


def pinned_files(page: Any, places: Iterable[int]) -> Iterator[Member]:
    for place in places:
        annotation = api.FPDFPage_GetAnnot(page, place)
        try:
            yield _member(api.FPDFAnnot_GetFileAttachment(annotation))
        finally:
            api.FPDFPage_CloseAnnot(annotation)


def _member(attachment: Any) -> Member:
    return Member(
        fetch_string(api.FPDFAttachment_GetName, attachment),
        partial(_open, attachment),
        modified=iso_pdf_date(fetch_string(api.FPDFAttachment_GetStringValue, attachment, b"ModDate")),
        type=fetch_string(api.FPDFAttachment_GetSubtype, attachment),
    )


def _open(attachment: Any) -> io.BytesIO:
    size = ctypes.c_ulong()
    if not api.FPDFAttachment_GetFile(attachment, None, 0, size):
        raise ReadFailure(Cause.CORRUPT, LOST_ATTACHMENT)
    content = io.BytesIO(bytes(size.value))
    with content.getbuffer() as view:
        api.FPDFAttachment_GetFile(attachment, (ctypes.c_char * len(view)).from_buffer(view), len(view), size)
    return content

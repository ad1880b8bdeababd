"""Reads comments, form values and embedded files with PDFium."""

import ctypes
import io
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import pypdfium2.raw as api

from docbarge.formats.api import Member, ReadFailure
from docbarge.formats.pdf.document import LOST_ATTACHMENT
from docbarge.formats.pdf.metadata import iso_pdf_date
from docbarge.formats.pdf.pdfium.strings import fetch_string
from docbarge.model.records import Cause

# Annotations whose text is skipped. A pop-up only repeats the comment that it belongs to.
_SKIPPED = (api.FPDF_ANNOT_LINK, api.FPDF_ANNOT_POPUP)
# These show text that need not be in their Contents.
_STAMPS = (api.FPDF_ANNOT_STAMP, api.FPDF_ANNOT_WATERMARK, api.FPDF_ANNOT_FREETEXT)
_TEXT_FIELDS = (api.FPDF_FORMFIELD_TEXTFIELD, api.FPDF_FORMFIELD_COMBOBOX, api.FPDF_FORMFIELD_LISTBOX)


def notes_of(
    page: Any, form: Callable[[], Any], on_file: Callable[[int], None], drawn_text: Callable[[], str]
) -> list[str]:
    """Returns the comments and form values on a page.

    `form` returns the document's form, which is loaded only if a page has a field. `on_file` is called with
    the index of each annotation that contains a file. `drawn_text` returns the text that the annotations
    draw.
    """
    notes, has_stamp = [], False
    for index in range(api.FPDFPage_GetAnnotCount(page)):
        annotation = api.FPDFPage_GetAnnot(page, index)
        kind = api.FPDFAnnot_GetSubtype(annotation)
        is_signature = (
            kind == api.FPDF_ANNOT_WIDGET
            and api.FPDFAnnot_GetFormFieldType(form(), annotation) == api.FPDF_FORMFIELD_SIGNATURE
        )
        has_stamp = has_stamp or is_signature or kind in _STAMPS
        if kind == api.FPDF_ANNOT_WIDGET:
            notes.append(_field_value(form(), annotation))
        elif kind not in _SKIPPED:
            notes.append(fetch_string(api.FPDFAnnot_GetStringValue, annotation, b"Contents"))
            if kind == api.FPDF_ANNOT_FILEATTACHMENT:
                on_file(index)
        api.FPDFPage_CloseAnnot(annotation)
    return [*notes, drawn_text()] if has_stamp else notes


def _field_value(form: Any, widget: Any) -> str:
    if api.FPDFAnnot_GetFormFieldType(form, widget) not in _TEXT_FIELDS:
        return ""
    if api.FPDFAnnot_GetFormFieldFlags(form, widget) & api.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    # The value of a choice field is often a code, so use the label that the form shows.
    labels = [
        fetch_string(api.FPDFAnnot_GetOptionLabel, form, widget, option)
        for option in range(api.FPDFAnnot_GetOptionCount(form, widget))
        if api.FPDFAnnot_IsOptionSelected(form, widget, option)
    ]
    return "\n".join(labels) or fetch_string(api.FPDFAnnot_GetFormFieldValue, form, widget)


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

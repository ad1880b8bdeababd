"""Weighing a file's content against its name."""

import os
from typing import BinaryIO

from docbarge.formats.detect.signatures import binary_type, signed_type
from docbarge.formats.detect.text import mail_type, text_sample, text_type
from docbarge.formats.registry import (
    CAMERA_RAW,
    EMPTY,
    MAIL,
    MAILBOX,
    OLE,
    PDF,
    PLAIN,
    TIFF,
    UNKNOWN,
    ZIP,
    Format,
    format_of,
    type_by_name,
)

_HEAD = 64 << 10
_TAIL = 2 << 10
_MAIL_HEADERS = 8 << 10
_MAX_MAIL = 64 << 20


def type_of(file: BinaryIO, name: str, claimed: str = "") -> str:
    """The MIME type. The name, and a container's claim, count only where the content does not tell.

    The file is left at offset 0.
    """
    file.seek(0)
    head = file.read(_HEAD)
    hint = _hint(name, claimed)
    mime = _by_head(head, name, hint)
    # The readers of these two structures are slow to load.
    if mime == ZIP and signed_type(head):
        from docbarge.formats.detect.packages import package_type

        mime = package_type(file, head, name)
    elif mime == OLE:
        from docbarge.formats.detect.compound import compound_type

        mime = compound_type(file, name)
    elif (mime, hint) == (MAILBOX, MAIL) and _holds_one_message(file):
        mime = MAIL
    elif _may_hide_pdf(head, mime) and (hint == PDF or _ends_as_pdf(file)):
        mime = PDF
    file.seek(0)
    return mime


def is_no_document(head: bytes, name: str, claimed: str = "") -> str:
    """The MIME type, if the first 64 kB prove that the file is no document. Else nothing."""
    mime = _by_head(head[:_HEAD], name, _hint(name, claimed))
    return mime if head and format_of(mime) is Format.NONE and not _may_hide_pdf(head, mime) else ""


def _hint(name: str, claimed: str) -> str:
    claimed = claimed.partition(";")[0].strip().lower()
    named = type_by_name(name)
    return claimed if named == UNKNOWN and format_of(claimed) is not Format.NONE else named


def _by_head(head: bytes, name: str, hint: str) -> str:
    if head.startswith(b"%PDF-") or (not head and hint == PDF):
        return PDF
    if not head:
        return EMPTY
    if signed := signed_type(head):
        return hint if (signed, hint) == (TIFF, CAMERA_RAW) else signed
    if (sample := text_sample(head)) is not None:
        mime = text_type(sample, name, hint)
        # A few words where a PDF should be are what a failed download leaves.
        return PDF if (mime, hint) == (PLAIN, PDF) else mime
    # A mail may hold a binary part as it is.
    found = mail_type(head[:_MAIL_HEADERS].decode("latin-1"), "") or binary_type(head)
    # Junk goes to the reader that its name asks for, which finds it corrupt.
    if found in ("", UNKNOWN):
        # Any bytes would pass for the body of a mail.
        return PLAIN if format_of(hint) in (Format.MAIL, Format.MAILBOX) else hint
    return found


def _may_hide_pdf(head: bytes, mime: str) -> bool:
    """A container may hold a PDF as it is. In other files, what comes before the mark may be junk."""
    if b"%PDF-" not in head:
        return False
    if format_of(mime).row.is_text or format_of(mime) in (Format.IMAGE, Format.NONE):
        return True
    return _by_head(head, "", UNKNOWN) == UNKNOWN  # only the name gave the type


def _holds_one_message(file: BinaryIO) -> bool:
    """Some programs save a mail with the line that starts it in a mailbox."""
    file.seek(0)
    content = file.read(_MAX_MAIL)
    return len(content) < _MAX_MAIL and b"\nFrom " not in content.lstrip()


def _ends_as_pdf(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    tail = file.read()
    return b"startxref" in tail and b"%%EOF" in tail

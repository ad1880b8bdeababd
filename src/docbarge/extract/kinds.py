"""Telling a file's type by its content."""

import os
from typing import BinaryIO

import filetype
from filetype.types import DOCUMENT

PDF = "application/pdf"
EMPTY = "inode/x-empty"
UNKNOWN = "application/octet-stream"

_HEAD = 64 << 10
_TAIL = 2 << 10

# Documents that have no signature, or share one with other formats.
_BY_SUFFIX = {
    suffix: mime
    for mime, suffixes in {
        "text/plain": ".txt .text .rst .tex",
        "text/markdown": ".md .markdown",
        "text/csv": ".csv .tsv",
        "text/html": ".html .htm .xhtml .mht .mhtml",
        "application/xml": ".xml",
        "message/rfc822": ".eml",
        "application/mbox": ".mbox",
        "application/vnd.ms-outlook": ".msg .pst .ost",
        "application/msword": ".doc .dot",
        "application/vnd.ms-excel": ".xls",
        "application/vnd.ms-powerpoint": ".ppt .pps",
        "application/vnd.wordperfect": ".wpd",
        "image/vnd.djvu": ".djvu",
    }.items()
    for suffix in suffixes.split()
}
_DOCUMENTS = {
    *_BY_SUFFIX.values(),
    *(kind.mime for kind in DOCUMENT),
    *("application/rtf", "application/epub+zip", "application/postscript", "image/tiff"),
    *("application/zip", "application/x-tar", "application/gzip", "application/x-bzip2"),
    *("application/x-xz", "application/x-7z-compressed", "application/x-rar-compressed"),
}


def type_of(file: BinaryIO, name: str) -> str:
    """The MIME type. The name counts only where the content does not tell."""
    head = file.read(_HEAD)
    if head.startswith(b"%PDF-"):
        return PDF
    by_name, signed = type_by_name(name), filetype.guess_mime(head) if head else None
    # A zip, a mail or a manual may hold the mark too, so after junk it needs a second sign.
    if b"%PDF-" in head and not is_document(signed) and (by_name == PDF or _ends_as_pdf(file)):
        return PDF
    return signed or (by_name if head or by_name == PDF else EMPTY)


def type_by_name(name: str) -> str:
    suffix = os.path.splitext(name.rstrip())[1].lower()
    return PDF if suffix == ".pdf" else _BY_SUFFIX.get(suffix, UNKNOWN)


def is_document(mime: str | None) -> bool:
    """Whether files of this type hold text that a person would look for."""
    return mime in _DOCUMENTS


def _ends_as_pdf(file: BinaryIO) -> bool:
    file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL))
    tail = file.read()
    return b"startxref" in tail and b"%%EOF" in tail

"""Sends a document's original file, never with a content type that would make the browser execute it."""

import os
from collections.abc import Iterable
from typing import BinaryIO
from urllib.parse import quote

from flask import Response, request, send_file

from docbarge.charsets import charset_of
from docbarge.formats.registry import PDF, Inline, file_type
from docbarge.text import escaped


def send_download(content: Iterable[bytes], name: str, mime: str) -> Response:
    response = Response(content, mimetype=mime)
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(escaped(name), safe='')}"
    return response


def send_original(file: BinaryIO, name: str, mime: str, *, is_download: bool) -> Response:
    inline = None if is_download else file_type(mime).inline
    is_text = inline is Inline.TEXT
    shown_as = {Inline.ITSELF: mime, Inline.TEXT: "text/plain", None: ""}[inline]
    file.seek(0)
    head, size = file.read(1 << 16), file.seek(0, os.SEEK_END)
    file.seek(0)
    response = send_file(
        file,
        shown_as or "application/octet-stream",
        as_attachment=not shown_as,
        download_name=escaped(name) or "original",
        conditional=False,
    )
    if is_text and not (head.isascii() or charset_of(head).startswith("utf-8")):
        response.headers["Content-Type"] = shown_as  # with no charset given, the browser detects it
    response.content_length = size
    # PDFs get no CSP `sandbox`, under which a browser's PDF viewer does not start. The viewer runs in its own
    # origin anyway.
    policy = "" if mime == PDF else "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src 'self'; "
    response.headers["Content-Security-Policy"] = f"{policy}frame-ancestors 'none'"
    response.headers["Cross-Origin-Opener-Policy"] = "unsafe-none"  # a sandboxed page loads with no other
    response.headers["Cache-Control"] = "no-store"
    response.make_conditional(request, accept_ranges=True, complete_length=size)
    return response

"""Writes an Outlook message that has no file of its own as an ordinary mail."""

import base64
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email.header import Header
from email.utils import format_datetime
from urllib.parse import quote

from docbarge.formats.api import Context, ReadFailure
from docbarge.formats.mail.mapi import Properties, Tag
from docbarge.formats.mail.mapi_content import body_of, details_of, headers_of, name_of
from docbarge.formats.registry import MAIL
from docbarge.formats.streams import corrupt
from docbarge.text import one_line

_MAX_DEPTH = 16  # of messages that are attached to each other
_BASE64_BLOCK = 57 << 10  # whole lines
_FIELD_NAME = re.compile(r"(?!content-|mime-version)[!-9;-~]+", re.IGNORECASE)
_FILE_TYPE = re.compile(r"(?!multipart/|message/)[\w.+-]+/[\w.+-]+", re.ASCII)


def as_mail(message: Properties, context: Context) -> Iterator[bytes]:
    """Yields what can be read, and then raises any damage."""
    # A body in RTF must not pass its pictures on as members of the outer file.
    return _as_mail(message, replace(context, take=lambda _: True), 0)


def _as_mail(message: Properties, context: Context, depth: int) -> Iterator[bytes]:
    if depth > _MAX_DEPTH:
        raise corrupt("the attached messages are nested too deeply")
    boundary, damage = b"=_part%d_" % depth, None
    yield from (
        _field(name, value) for name, value in headers_of(message) if value and _FIELD_NAME.fullmatch(name)
    )
    yield b'MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary="%b"\r\n\r\n' % boundary
    try:
        text = "\n".join([body_of(message, context), *details_of(message)])
        yield (
            b"--%b\r\nContent-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: base64\r\n\r\n"
            % boundary
        )
        yield _base64(text.encode(errors="replace"))
    except ReadFailure as failure:
        damage = failure
    for attachment in message.attachments():
        try:
            yield from _as_part(attachment, boundary, context, depth)
        except ReadFailure as failure:
            damage = failure
    yield b"\r\n--%b--\r\n" % boundary
    if damage:
        raise damage


def _as_part(attachment: Properties, boundary: bytes, context: Context, depth: int) -> Iterator[bytes]:
    def header(mime: str, name: str, encoding: str) -> bytes:
        disposition = f"attachment; filename*=utf-8''{quote(name, safe='', errors='replace')}"
        fields = [f"Type: {mime}", f"Disposition: {disposition}", f"Transfer-Encoding: {encoding}"]
        return b"\r\n--%b\r\n%b\r\n" % (
            boundary,
            "".join(f"Content-{field}\r\n" for field in fields).encode(),
        )

    if inner := attachment.attached_message():
        yield header(MAIL, f"{name_of(attachment)}.eml", "7bit")
        yield from _as_mail(inner, context, depth + 1)
    elif attachment.has_file():
        mime = _FILE_TYPE.fullmatch(attachment.string(Tag.MIME_TYPE).lower())
        yield header(mime[0] if mime else "application/octet-stream", name_of(attachment), "base64")
        with attachment.open_file() as content:
            while block := content.read(_BASE64_BLOCK):
                yield _base64(block)


def _field(name: str, value: str) -> bytes:
    value = one_line(value)
    with suppress(ValueError):
        value = format_datetime(datetime.fromisoformat(value)) if name == "date" else value
    if not value.isascii():  # an address itself must stay as it is
        words, address = re.findall(r"(.*?)( <[!-~]+>)?$", value)[0]
        value = Header(words, "utf-8").encode(linesep="\r\n") + address
    return f"{'-'.join(map(str.capitalize, name.split('-')))}: {value}\r\n".encode()


def _base64(data: bytes) -> bytes:
    return base64.encodebytes(data).replace(b"\n", b"\r\n")

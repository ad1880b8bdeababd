"""A mail message, or a web page saved as MHTML."""

import io
import mimetypes
import re
from collections.abc import Iterator
from functools import cache
from typing import IO, BinaryIO
from urllib.parse import unquote

from docbarge.charsets import decode
from docbarge.extract.containers.mime.body import BAD_ENCODING, MailBody, file_name
from docbarge.extract.containers.mime.headers import header_text, split_headers
from docbarge.extract.containers.mime.parts import MimePart
from docbarge.extract.context import Context, Member
from docbarge.extract.metadata import all_of, first_of, raw_meta, split_keywords
from docbarge.extract.reading import Reading
from docbarge.records import Status
from docbarge.text import flatten, one_line

# A BOM, blank lines, the line that starts a message in a mailbox, or the length that Apple Mail writes.
_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From (?![ \t]*:)[^\n]*\n|\d+ *\r?\n(?=[\w-]+:))*")
_SEARCHABLE = ("from", "to", "cc", "bcc", "subject")
_SUFFIXES = {
    "message/rfc822": ".eml",
    "message/global": ".eml",
    "text/calendar": ".ics",
    "image/jpeg": ".jpg",
}


def read_mail(file: BinaryIO, context: Context) -> Reading:
    message, body = _parse(file.read()), MailBody(context.beat)
    content = body.read(message)
    meta = raw_meta((name, header_text(value, body.charset)) for name, value in message.headers.fields)
    date = message.headers.date()
    for member in _members(body, date):
        if not context.take(member):
            break
    text = flatten("\n".join([*(value for key in _SEARCHABLE for value in all_of(meta, key)), content]))
    status, error = _status(body, has_text=bool(text), has_content=bool(content.strip()))
    sender = first_of(meta, "from", "sender")
    return Reading(
        status,
        error,
        text=text,
        title=first_of(meta, "subject"),
        author="" if sender.strip('"<').startswith("Saved by ") else sender,  # a browser names itself
        keywords=split_keywords(all_of(meta, "keywords")),
        created=date,
        meta=meta,
    )


def _parse(data: bytes) -> MimePart:
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    lead = _LEAD.match(data)
    headers, start = split_headers(data, lead.end() if lead else 0, len(data))
    return MimePart(headers, data, start if headers.fields else 0, len(data))


def _status(body: MailBody, has_text: bool, has_content: bool) -> tuple[Status, str]:
    faults = list(body.faults)
    if body.is_encrypted:
        if not has_content:
            return Status.ENCRYPTED, "needs the recipient's key"
        faults.append("a part is encrypted")
    if faults:
        return Status.PARTIAL, "; ".join(faults)
    return Status.OK if has_text or body.attachments else Status.EMPTY, ""


def _members(body: MailBody, date: str) -> Iterator[Member]:
    for number, part in enumerate(body.attachments, 1):

        def open_part(part: MimePart = part) -> IO[bytes]:
            content, is_sound = part.content()
            if not is_sound:
                body.faults[BAD_ENCODING] = None
            return io.BytesIO(content)

        name = _given_name(part, body.charset) or f"attachment-{number}{_suffix(part.type)}"
        yield Member(name, open_part, modified=date, type=part.type, charset=part.headers.charset())


def _given_name(part: MimePart, likely_charset: str) -> str:
    raw, charset = file_name(part)
    name = decode(raw, charset) if charset else header_text(raw, likely_charset)
    if not name:  # the parts of a saved page have an address
        name = unquote(re.split("[?#]", header_text(part.headers.raw("content-location")))[0])
    # Some programs send the file's whole path.
    return one_line(re.split(r"[/\\]", name)[-1] if not raw or re.match(r"\w:\\|[/\\]", name) else name)


def _suffix(mime: str) -> str:
    return _SUFFIXES.get(mime) or _built_in_types().guess_extension(mime) or ""


@cache
def _built_in_types() -> mimetypes.MimeTypes:
    """Without this machine's own tables, which would make names differ between machines."""
    return mimetypes.MimeTypes()

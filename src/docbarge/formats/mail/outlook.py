"""Outlook's .msg files: their text, and their attachments."""

import io
from collections.abc import Iterator
from dataclasses import replace
from email.parser import HeaderParser
from functools import partial
from typing import BinaryIO

from docbarge.charsets import decode
from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.html import visible_text
from docbarge.formats.mail.mapi import Storage, Tag, stream_name
from docbarge.formats.metadata import first_of, raw_meta
from docbarge.formats.office.compound import open_compound
from docbarge.formats.office.read import read_office
from docbarge.formats.office.xhtml import joined
from docbarge.records import Cause, Status
from docbarge.text import flatten

_ATTACHED_FILE = stream_name(Tag.ATTACHED, 0x0102)
_ATTACHED_OBJECT = stream_name(Tag.ATTACHED, 0x000D)
_RECIPIENTS = {"to": (1, Tag.SHOWN_TO), "cc": (2, Tag.SHOWN_CC), "bcc": (3, Tag.SHOWN_BCC)}
# The tags of a contact's details, and of named properties such as an appointment's location.
_CONTACT_TAGS, _NAMED_TAGS = range(0x3A00, 0x3B00), range(0x8000, 0xFFFF)

_WINDOW = 4096
_HEADER = 16
# The initial content of the sliding window that compressed RTF uses.
_PRESET = (
    rb"{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript \fdecor "
    rb"MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0"
    b"\r\n"
    rb"\par \pard\plain\f0\fs20\b\i\u\tab\tx"
)


def read_outlook(file: BinaryIO, context: Context) -> Reading:
    with open_compound(file) as compound:
        message = Storage(compound, compound.root)
        if not message.string_tags():
            raise ReadFailure(Cause.CORRUPT, "the file holds no message")
        meta = raw_meta(_entries(message))
        walk = _Walk(context)
        walk.read(message, "")
    text, error = joined(walk.texts), "; ".join(dict.fromkeys(walk.errors))
    return Reading(
        Status.PARTIAL if error else Status.OK if text else Status.EMPTY,
        error,
        text=text,
        title=first_of(meta, "subject"),
        author=first_of(meta, "from"),
        created=first_of(meta, "date"),
        meta=meta,
    )


class _Walk:
    """Collects the text of a message, and passes on its attachments.

    An attached message is not stored as a separate file, so its text is added to that of the outer message.
    """

    def __init__(self, context: Context) -> None:
        self.texts: list[str] = []
        self.errors: list[str] = []
        self._context = context
        self._is_taking = True

    def read(self, message: Storage, folder: str) -> None:
        self.texts += [flatten(value) for _, value in _envelope(message)]
        try:
            self.texts += [_body(message, self._context), *_details(message)]
        except ReadFailure as failure:
            self.errors.append(f"cannot read the body: {failure.detail}")
        for attachment in message.children("__attach_version1.0_"):
            self._context.beat()
            name = folder + (attachment.string(Tag.FILE_NAME, Tag.SHORT_FILE_NAME, Tag.NAME) or "attachment")
            if not self._context.admits(name):
                continue
            self.texts.append(flatten(name))
            inner = next(iter(attachment.children(_ATTACHED_OBJECT)), None)
            if inner and inner.string_tags():
                self.read(inner, f"{name}/")
            elif self._is_taking and (inner or attachment.has_stream(_ATTACHED_FILE)):  # else only a link
                content = partial(_object, inner) if inner else partial(_file, attachment)
                type = attachment.string(Tag.MIME_TYPE).lower()
                member = Member(name, content, modified=attachment.date(Tag.MODIFIED), type=type)
                self._is_taking = self._context.take(member)


def _file(attachment: Storage) -> BinaryIO:
    return io.BytesIO(attachment.stream(_ATTACHED_FILE))


def _object(storage: Storage) -> BinaryIO:
    """Opens an object that was pasted into the message.

    Only objects that are stored as a complete file can be read: pictures, PDFs and new Office formats.
    """
    if content := storage.stream("contents") or storage.stream("package"):
        return io.BytesIO(content)
    raise ReadFailure(Cause.NO_READER, "docbarge cannot read this kind of embedded object")


def _entries(message: Storage) -> Iterator[tuple[str, str]]:
    own = [
        *_envelope(message),
        ("date", message.date(Tag.SENT, Tag.DELIVERED, Tag.CREATED)),
        ("message-id", message.string(Tag.MESSAGE_ID)),
        ("message-class", message.string(Tag.CLASS)),
    ]
    yield from own
    known = {key for key, value in own if value}
    headers = HeaderParser().parsestr(message.string(Tag.HEADERS))
    yield from ((key, str(value)) for key, value in headers.items() if key.lower() not in known)


def _envelope(message: Storage) -> Iterator[tuple[str, str]]:
    yield "subject", message.string(Tag.SUBJECT)
    author = _mailbox(message, Tag.ON_BEHALF_NAME, Tag.ON_BEHALF_SMTP_ADDRESS, Tag.ON_BEHALF_ADDRESS)
    sender = _mailbox(message, Tag.SENDER_NAME, Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS)
    yield "from", sender if sender.startswith(author) else author
    recipients = message.children("__recip_version1.0_")
    for key, (kind, shown) in _RECIPIENTS.items():
        listed = [one for one in recipients if (one.number(Tag.RECIPIENT_KIND) & 3 or 1) == kind]
        mailboxes = [_mailbox(one, Tag.NAME, Tag.SMTP_ADDRESS, Tag.ADDRESS) for one in listed]
        yield from ((key, mailbox) for mailbox in mailboxes or [message.string(shown)])


def _mailbox(storage: Storage, name_tag: Tag, *address_tags: Tag) -> str:
    name = storage.string(name_tag)
    # Skip Exchange's internal addresses, such as /O=EXAMPLE/CN=…, which mean nothing to a person.
    address = next((found for found in map(storage.string, address_tags) if "@" in found), "")
    return f"{name} <{address}>" if address and name.strip("'") not in ("", address) else address or name


def _body(message: Storage, context: Context) -> str:
    if text := flatten(message.string(Tag.BODY)):
        return text
    if page := message.binary(Tag.HTML_BODY):
        return visible_text(decode(page, message.code_page(Tag.INTERNET_CODE_PAGE)))
    if source := message.string(Tag.HTML_BODY):
        return visible_text(source)
    if rtf := decompress(message.binary(Tag.RTF_BODY)):
        reading = read_office(io.BytesIO(rtf), replace(context, type="application/rtf"))
        if reading.error and not reading.text:
            raise ReadFailure(Cause.CORRUPT, reading.error)
        return reading.text
    return ""


def _details(message: Storage) -> list[str]:
    """Returns the text properties of a contact, an appointment or a meeting request.

    In ordinary mail the same properties contain only bookkeeping, so they are left out.
    """
    if not message.string(Tag.CLASS).lower().startswith(("ipm.contact", "ipm.appointment", "ipm.schedule")):
        return []
    tags = [tag for tag in message.string_tags() if tag in _CONTACT_TAGS or tag in _NAMED_TAGS]
    return list(dict.fromkeys(flatten(message.string(tag)) for tag in tags))


def decompress(data: bytes) -> bytes:
    """Decompresses as much of a compressed RTF body as possible.

    The compressed-rtf package is not used, because it returns nothing for a damaged or truncated body.
    """
    if data[8:12] == b"MELA":  # stored uncompressed
        return data[_HEADER:]
    # Start with a window of zeros, so that a reference to a part that was never written stays in range.
    output = bytearray(_WINDOW) + _PRESET
    start, position, flags = len(output), _HEADER, 1
    while position < len(data):
        if flags == 1:
            flags, position = data[position] | 0x100, position + 1
            continue
        if flags & 1:
            offset, length = divmod(int.from_bytes(data[position : position + 2]), 16)
            if not (distance := (len(output) - offset) % _WINDOW):
                break
            for _ in range(length + 2):
                output.append(output[-distance])
        else:
            output.append(data[position])
        flags, position = flags >> 1, position + 1 + (flags & 1)
    return bytes(output[start:])

"""Reads an Outlook message from its properties: its headers, its text and its attachments."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from email.parser import HeaderParser
from functools import partial

from docbarge.charsets import decode
from docbarge.formats.api import Context, Envelope, Member, ReadFailure, Reading
from docbarge.formats.html import visible_text
from docbarge.formats.mail.compressed_rtf import decompress
from docbarge.formats.mail.envelope import envelope_of
from docbarge.formats.mail.mapi import Properties, Tag
from docbarge.formats.mail.message import file_name
from docbarge.formats.mail.parts import split_uuencoded
from docbarge.formats.metadata import first_of, raw_meta
from docbarge.formats.office.read import read_office
from docbarge.formats.office.xhtml import joined
from docbarge.records import Cause, Status
from docbarge.text import LINE_BREAK, flatten

_RECIPIENTS = {"to": (1, Tag.SHOWN_TO), "cc": (2, Tag.SHOWN_CC), "bcc": (3, Tag.SHOWN_BCC)}
# The tags of a contact's details, and of named properties such as an appointment's location.
_CONTACT_TAGS, _NAMED_TAGS = range(0x3A00, 0x3B00), range(0x8000, 0xFFFF)
_WITH_DETAILS = ("ipm.contact", "ipm.appointment", "ipm.schedule", "ipm.task", "ipm.activity", "ipm.distlist")
MAX_DEPTH = 16  # of messages that are attached to each other
TOO_DEEP = "the attached messages are nested too deeply"


def read_message(message: Properties, context: Context) -> Reading:
    meta = raw_meta(headers_of(message))
    walk = _Walk(context, envelope_of(context.type, meta, first_of(meta, "date")))
    walk.read(message, "")
    text, error = joined(walk.texts), "; ".join(dict.fromkeys(walk.errors))
    return Reading(
        Status.PARTIAL if error else Status.OK if text else Status.EMPTY,
        error,
        text=text,
        title=first_of(meta, "subject"),
        author=first_of(meta, "from"),
        created=first_of(meta, "date"),
        attachments=walk.attachments,
        meta=meta,
    )


class _Walk:
    """Collects the text of a message, and passes on its attachments.

    An attached message is not stored as a separate file, so its text is added to that of the outer message.
    """

    def __init__(self, context: Context, envelope: Envelope) -> None:
        self.attachments = 0
        self.texts: list[str] = []
        self.errors: list[str] = []
        self._context, self._envelope = context, envelope
        self._is_taking = True

    def read(self, message: Properties, folder: str, depth: int = 0) -> None:
        self.texts += [flatten(value) for _, value in _main_headers(message)]
        try:
            self.texts += [
                flatten(self._without_files(body_of(message, self._context), folder)),
                *details_of(message),
            ]
        except ReadFailure as failure:
            self.errors.append(f"cannot read the body: {failure.detail}")
        for attachment in message.attachments():
            self._context.beat()
            self.attachments += not depth
            if not self._context.admits(name := folder + name_of(attachment)):
                continue
            self.texts.append(flatten(name))
            if (inner := attachment.attached_message()) and depth == MAX_DEPTH:
                self.errors.append(TOO_DEEP)
            elif inner:
                self.read(inner, f"{name}/", depth + 1)
            elif attachment.has_file():  # or else it is only a link
                type, date = attachment.string(Tag.MIME_TYPE).lower(), attachment.date(Tag.MODIFIED)
                self._take(Member(name, attachment.open_file, modified=date, type=type))

    def _without_files(self, body: str, folder: str) -> str:
        if "begin " not in body:
            return body
        found = split_uuencoded(body.encode(errors="replace"))
        self.attachments += 0 if folder else len(found.parts)
        for part in found.parts:
            content = partial(io.BytesIO, part.content()[0])
            self._take(Member(folder + file_name(part)[0].decode(errors="replace"), content))
        return found.preamble.decode(errors="replace")

    def _take(self, member: Member) -> None:
        self._is_taking = self._is_taking and self._context.take(replace(member, envelope=self._envelope))


def name_of(attachment: Properties) -> str:
    return attachment.string(Tag.FILE_NAME, Tag.SHORT_FILE_NAME, Tag.NAME) or "attachment"


def headers_of(message: Properties) -> Iterator[tuple[str, str]]:
    own = [
        *_main_headers(message),
        ("date", message.date(Tag.SENT, Tag.DELIVERED, Tag.CREATED)),
        ("message-id", message.string(Tag.MESSAGE_ID)),
        ("message-class", message.string(Tag.CLASS)),
    ]
    yield from own
    known = {key for key, value in own if value}
    headers = HeaderParser().parsestr(message.string(Tag.HEADERS))
    yield from ((key, str(value)) for key, value in headers.items() if key.lower() not in known)


def _main_headers(message: Properties) -> Iterator[tuple[str, str]]:
    # In a PST file, the subject may start with a mark and the length of its prefix, such as "RE: ".
    yield "subject", re.sub(r"(?s)\A\x01.", "", message.string(Tag.SUBJECT))
    author = _mailbox(message, Tag.ON_BEHALF_NAME, Tag.ON_BEHALF_SMTP_ADDRESS, Tag.ON_BEHALF_ADDRESS)
    sender = _mailbox(message, Tag.SENDER_NAME, Tag.SENDER_SMTP_ADDRESS, Tag.SENDER_ADDRESS)
    yield "from", sender if sender.startswith(author) else author
    recipients = list(message.recipients())
    for key, (kind, shown) in _RECIPIENTS.items():
        listed = [one for one in recipients if (one.number(Tag.RECIPIENT_KIND) & 3 or 1) == kind]
        mailboxes = [_mailbox(one, Tag.NAME, Tag.SMTP_ADDRESS, Tag.ADDRESS) for one in listed]
        yield from ((key, mailbox) for mailbox in mailboxes or [message.string(shown)])


def _mailbox(person: Properties, name_tag: Tag, *address_tags: Tag) -> str:
    name = person.string(name_tag)
    # Skip Exchange's internal addresses, such as /O=EXAMPLE/CN=…, which mean nothing to a person.
    address = next((found for found in map(person.string, address_tags) if "@" in found), "")
    return f"{name} <{address}>" if address and name.strip("'") not in ("", address) else address or name


def body_of(message: Properties, context: Context) -> str:
    if (text := message.string(Tag.BODY)).strip():
        return text
    if page := message.binary(Tag.HTML_BODY):
        return visible_text(decode(page, message.code_page(Tag.INTERNET_CODE_PAGE))).replace(LINE_BREAK, "\n")
    if source := message.string(Tag.HTML_BODY):
        return visible_text(source).replace(LINE_BREAK, "\n")
    if rtf := decompress(message.binary(Tag.RTF_BODY)):
        reading = read_office(io.BytesIO(rtf), replace(context, type="application/rtf"))
        if reading.error and not reading.text:
            raise ReadFailure(Cause.CORRUPT, reading.error)
        return reading.text.replace(LINE_BREAK, "\n")
    return ""


def details_of(message: Properties) -> list[str]:
    """Returns the text properties of a contact, an appointment, a task and the like.

    In ordinary mail the same properties contain only bookkeeping, so they are left out.
    """
    if not message.string(Tag.CLASS).lower().startswith(_WITH_DETAILS):
        return []
    tags = [tag for tag in message.string_tags() if tag in _CONTACT_TAGS or tag in _NAMED_TAGS]
    return list(dict.fromkeys(flatten(message.string(tag)) for tag in tags))

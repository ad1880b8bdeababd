"""A mail's sender, recipients, subject and date, as the fields that it and its attachments are found by."""

import re
from collections.abc import Iterator
from itertools import islice

from docbarge.formats.api import Envelope
from docbarge.formats.metadata import all_of, first_of
from docbarge.formats.registry import MAIL_TYPES
from docbarge.model.documents import PEOPLE

ENVELOPE = (*PEOPLE, "subject", "sent")

# Every attachment repeats the envelope, so its size is limited. The mail's own text has all of it.
_MAX_RECIPIENTS = 5000
_MAX_LENGTH = 1000
_PIECE = re.compile(r'(?:"[^"]*"|[^,;])+[,;]?')


def envelope_of(mime: str, meta: dict[str, str | list[str]], date: str) -> Envelope:
    """Returns a document's own envelope. It is empty unless the document is a mail."""
    if mime not in MAIL_TYPES:
        return {}
    people: dict[str, str | list[str]] = {"from": first_of(meta, "from", "sender")[:_MAX_LENGTH]}
    for name in ("to", "cc", "bcc"):
        listed = (one[:_MAX_LENGTH] for header in all_of(meta, name) for one in _recipients(header))
        people[name] = list(islice(filter(None, listed), _MAX_RECIPIENTS))
    envelope = people | {"subject": first_of(meta, "subject")[:_MAX_LENGTH], "sent": date}
    return {name: value for name, value in envelope.items() if value}


def inherited(own: Envelope, outer: Envelope) -> Envelope:
    """Returns the envelope of a document inside a mail. Only a mail that names a person replaces it."""
    if any(name in own for name in PEOPLE):
        return own
    return {**own, **outer, **({"subject": own["subject"]} if "subject" in own else {})}


def _recipients(header: str) -> Iterator[str]:
    """Splits a decoded header. A comma before the address is part of a name, as in `Berg, Ida <ida@…>`."""
    pieces: list[str] = []
    for piece in _PIECE.findall(header):
        pieces.append(piece)
        if "@" in piece or piece.endswith(";"):
            yield "".join(pieces).strip(" ,;")
            pieces = []
    yield "".join(pieces).strip(" ,;")

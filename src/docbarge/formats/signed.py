"""Signed files, such as `invoice.xml.p7m`, and the wrapper of signed mail. Signatures are not checked."""

import io
import re
from functools import partial
from typing import BinaryIO, NamedTuple

from docbarge.formats.api import Context, Member, Reading
from docbarge.formats.containers import ContainerResult
from docbarge.formats.mail.encodings import from_base64
from docbarge.formats.streams import CUT_SHORT
from docbarge.model.records import Status

# Object identifiers and tags of the Cryptographic Message Syntax, RFC 5652.
_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_SEQUENCE, _OCTETS, _CONSTRUCTED, _CONTENT, _NO_LENGTH = 0x30, 0x04, 0x20, 0xA0, 0x80
_HEAD = 512  # the type of the content stands within this many bytes


class SignedContent(NamedTuple):
    content: bytes  # empty if the signature is for a separate file
    is_whole: bool


def read_signed(file: BinaryIO, context: Context) -> Reading:
    wrapped = file.read()
    if wrapped[0] != _SEQUENCE:
        wrapped = from_base64(re.sub(rb"-----[A-Z0-9 ]+-----", b"", wrapped))
    signed = signed_content(wrapped)
    if signed is None:
        return Reading(Status.ENCRYPTED, "needs the recipient's key")
    if signed.is_whole and not signed.content:
        return Reading(Status.UNSUPPORTED)
    result = ContainerResult(context)
    if signed.content:
        name = re.sub(r"(?i)\.p7[ms]$", "", context.name.rpartition("/")[2]) or "content"
        result.take(Member(name, partial(io.BytesIO, signed.content), len(signed.content), integral=True))
    if not signed.is_whole:
        result.fault(CUT_SHORT)
    return result.reading()


def signed_content(wrapped: bytes) -> SignedContent | None:
    """Returns what was signed, or None if the data is of any other kind, such as an encrypted message."""
    if _SIGNED_DATA not in wrapped[:32]:
        return None
    if _DATA not in wrapped[:_HEAD]:  # what is signed is no file, as in a Windows driver's catalogue
        return SignedContent(b"", is_whole=len(wrapped) > _HEAD)
    # The content is one octet string, or a series of them nested in another. The signatures follow it.
    pieces, position = [], wrapped.find(_DATA) + len(_DATA)
    while position + 2 <= len(wrapped):
        tag, size = wrapped[position : position + 2]
        position += 2
        if size >= _NO_LENGTH:
            digits = wrapped[position : position + size - _NO_LENGTH]
            size, position = int.from_bytes(digits), position + len(digits)
        if tag == _OCTETS:
            pieces.append(wrapped[position : position + size])
            position += size
        elif tag not in (_CONTENT, _OCTETS | _CONSTRUCTED):
            return SignedContent(b"".join(pieces), is_whole=True)
    return SignedContent(b"".join(pieces), is_whole=False)

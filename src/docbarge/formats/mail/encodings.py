"""Decodes mail bodies: transfer encodings, format=flowed, and the wrapper of signed S/MIME messages."""

import binascii
import re
import string
from collections.abc import Iterator
from contextlib import suppress

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))
_PROSE = re.compile(rb"^[ \t]*(?:--|__|\S++[ \t]++\S)", re.MULTILINE)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_UUENCODED = re.compile(rb"^begin [0-7]+ [^\n]*\n(.*?)(?:^end\s*$|\Z)", re.MULTILINE | re.DOTALL)

_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_OCTETS, _CONSTRUCTED, _CONTENT, _NO_LENGTH = 0x04, 0x20, 0xA0, 0x80


def decoded(body: bytes, encoding: str, is_text: bool) -> tuple[bytes, bool]:
    """Undoes a transfer encoding. Returns the content, and whether it was validly encoded."""
    if encoding == "base64":
        return _base64_body(body, is_text)
    if encoding == "quoted-printable":
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", body)), True
    if "uue" in encoding and (match := _UUENCODED.search(body)):
        try:
            return b"".join(map(binascii.a2b_uu, filter(None, match[1].splitlines()))), True
        except binascii.Error:
            return body, False
    return body, True


def from_base64(encoded: bytes) -> bytes:
    """Decodes base64 leniently: it skips invalid characters, and accepts missing or misplaced padding."""
    return b"".join(
        binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + b"==") for run in _runs(encoded)
    )


def unflowed(text: str, deletes_space: bool) -> str:
    """Removes the soft line breaks from format=flowed text. They may occur inside a word."""
    pieces, open_quotes = [], None
    for line in text.splitlines():
        quotes = line[: len(line) - len(line.lstrip(">"))]
        line = line[len(quotes) :].removeprefix(" ")
        if quotes != open_quotes:
            pieces.append(f"\n{quotes} ")
        is_soft = line.endswith(" ") and line != "-- "
        pieces.append(line[:-1] if is_soft and deletes_space else line)
        open_quotes = quotes if is_soft else None
    return "".join(pieces)


def _base64_body(body: bytes, is_text: bool) -> tuple[bytes, bool]:
    with suppress(binascii.Error):
        return binascii.a2b_base64(body.translate(None, b"\r\n"), strict_mode=True), True
    # Mailing lists append their footer without encoding it, and some programs label plain text as base64.
    prose = _PROSE.search(body) if is_text else None
    encoded, rest = (body[: prose.start()], b"\n" + body[prose.start() :]) if prose else (body, b"")
    if prose and len(encoded.split(maxsplit=1)[0] if encoded.strip() else b"") < 16 and b"=" not in encoded:
        return body, True
    has_junk = len(encoded.translate(None, _NOT_BASE64)) != len(encoded.translate(None, b" \t\r\n"))
    is_sound = not has_junk and all(len(run) % 4 != 1 for run in _runs(encoded))
    return from_base64(encoded) + rest, is_sound


def _runs(encoded: bytes) -> list[bytes]:
    return encoded.translate(None, _NOT_BASE64).split(b"=")


def signed_content(wrapped: bytes) -> bytes | None:
    """Returns the content of a signed S/MIME message, without verifying the signature.

    Returns None if the data is of any other kind, such as an encrypted message.
    """
    if _SIGNED_DATA not in wrapped[:32]:
        return None
    start = wrapped.find(_DATA) + len(_DATA)
    if start < len(_DATA) or wrapped[start : start + 1] != bytes([_CONTENT]):
        return b""
    return b"".join(_octets(wrapped, start))


def _octets(wrapped: bytes, position: int) -> Iterator[bytes]:
    """Yields the content, which is one ASN.1 octet string or a series of them nested in another."""
    while position + 2 <= len(wrapped):
        tag, size = wrapped[position : position + 2]
        position += 2
        if size >= _NO_LENGTH:
            digits = wrapped[position : position + size - _NO_LENGTH]
            size, position = int.from_bytes(digits), position + len(digits)
        if tag == _OCTETS:
            yield wrapped[position : position + size]
            position += size
        elif tag not in (_CONTENT, _OCTETS | _CONSTRUCTED):
            return

"""Decodes mail bodies: transfer encodings and format=flowed."""

import binascii
import re
import string
from contextlib import suppress

_NOT_BASE64 = bytes(set(range(256)) - set(f"{string.ascii_letters}{string.digits}+/=".encode()))
_PROSE = re.compile(rb"^[ \t]*(?:--|__|\S++[ \t]++\S)", re.MULTILINE)
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++(?=\r?\n)")
_UUENCODED = re.compile(rb"^begin [0-7]+ [^\n]*\n(.*?)(?:^end\s*$|\Z)", re.MULTILINE | re.DOTALL)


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

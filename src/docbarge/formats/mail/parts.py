"""Splits a MIME message into its parts.

A part is a range of the message's bytes, so an attached message is extracted unchanged.

Python's email package is not used here. It loses the text of a part that starts like a header, and the
headers after a badly folded line. It also cannot find an undeclared boundary, and fails on deep nesting.
"""

import re
from dataclasses import dataclass
from functools import cached_property

from docbarge.formats.mail.encodings import decoded
from docbarge.formats.mail.headers import Headers, split_headers

_LIKELY_BOUNDARY = re.compile(rb"^--(\S[^\r\n]{0,200}?)[ \t]*\r?\n(?i:content-)", re.MULTILINE)
_BOUNDARY_END = re.compile(rb"(--)?[ \t]*(?:\r?\n|\r?\Z)")
# The data starts with a full line, or is one short line. Prose that only starts with "begin" has neither.
_UUENCODED = re.compile(
    rb"^begin [0-7]{3,4} ([^\r\n]+)\r?\n(?=M[ -`]{40}|[!-L][ -`]+\r?\n[ `]?\r?\n?end\b)"
    rb"(?>(?:[ -`]*+\r?\n)*)(?:(end)[ \t\r]*$|[ -`]*\Z)?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class MimePart:
    headers: Headers
    data: bytes
    start: int  # the offset of the body
    end: int
    default_type: str = "text/plain"

    @cached_property
    def type(self) -> str:
        return self.headers.type() or self.default_type

    def content(self, is_text: bool = False) -> tuple[bytes, bool]:
        """Returns the decoded body, and whether it was validly encoded."""
        return decoded(
            self.data[self.start : self.end], self.headers.token("content-transfer-encoding"), is_text
        )


@dataclass(frozen=True)
class Multipart:
    preamble: bytes
    parts: list[MimePart]
    epilogue: bytes
    is_closed: bool


def part_at(data: bytes, start: int, end: int, default_type: str = "text/plain") -> MimePart:
    headers, body = split_headers(data, start, end)
    # In a part that has no headers, a first line such as `Note: ...` looks like one.
    if headers.fields and not any(name.startswith("content-") for name, _ in headers.fields):
        headers, body = Headers([]), start
    return MimePart(headers, data, body, end, default_type)


def split_uuencoded(body: bytes) -> Multipart:
    """Splits a plain body into its text, as the preamble, and the files that are uuencoded in it."""
    blocks = list(_UUENCODED.finditer(body))
    parts = []
    for block in blocks:
        name = b'attachment; filename="%s"' % re.sub(rb'["\\]', rb"\\\g<0>", block[1].strip())
        headers = Headers([("content-disposition", name), ("content-transfer-encoding", b"x-uuencode")])
        parts.append(MimePart(headers, body, *block.span(), "application/octet-stream"))
    text = _UUENCODED.sub(b"", body) if blocks else body
    return Multipart(text, parts, b"", is_closed=all(block[2] for block in blocks))


def split(part: MimePart) -> Multipart | None:
    """Splits a multipart body at its declared boundary or a likely one. Returns None if it has neither."""
    declared, _ = part.headers.parameter("content-type", b"boundary")
    if declared and (multipart := _split_at(part, declared.rstrip())):
        return multipart
    likely = _LIKELY_BOUNDARY.search(part.data, part.start, part.end)
    return _split_at(part, likely[1]) if likely else None


def _split_at(part: MimePart, boundary: bytes) -> Multipart | None:
    data, mark = part.data, b"\n--" + boundary
    default_type = "message/rfc822" if part.type == "multipart/digest" else "text/plain"
    ranges, start, is_closed = [], part.start, False
    found = max(part.start - 2, -1)
    while not is_closed and (found := data.find(mark, found + 1, part.end)) >= 0:
        if line := _BOUNDARY_END.match(data, found + len(mark), part.end):
            ranges.append((start, max(start, found - (data[found - 1 : found] == b"\r"))))
            start, is_closed = line.end(), bool(line[1])
    rest = (start, part.end)
    preamble, *bodies = ranges if is_closed else [*ranges, rest]
    if not bodies:
        return None
    parts = [part_at(data, *body, default_type) for body in bodies]
    return Multipart(data[slice(*preamble)], parts, data[slice(*rest)] if is_closed else b"", is_closed)

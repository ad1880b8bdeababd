"""Whether a file is text at all."""

import codecs
import re

from docbarge.charsets import decode

_HEAD = 16 << 10
# The other control codes occur in logs, manuals and exports.
_CONTROLS = bytes([*range(7), *range(0x10, 0x1A)])
_NO_CHARACTER = re.compile("[\0-\6\x10-\x19\ue000-\uf8ff\ufffd-\uffff]")


def text_sample(head: bytes) -> str | None:
    """The start of a text, with only its ASCII sure to be right. None if the bytes are not text."""
    head = head[:_HEAD]
    if not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and _has_few_controls(head):
        return head.removeprefix(codecs.BOM_UTF8).decode("latin-1")
    # It is UTF-16, or damaged text. That starts as text, unlike a binary format that is full of names.
    text = decode(head)
    first = _NO_CHARACTER.search(text)
    return (
        text
        if not first or (first.start() > 3 and len(_NO_CHARACTER.findall(text)) * 8 <= len(text))
        else None
    )


def _has_few_controls(head: bytes) -> bool:
    if b"\0" in head:  # a crash or a fixed record length leaves runs of NUL in a text
        head = re.sub(rb"\0{16,}", b"", head)
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return bool(head) and controls * 100 <= len(head)

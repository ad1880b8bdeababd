"""A text file's content, in bounded memory."""

from collections.abc import Iterable, Iterator
from typing import BinaryIO

from docbarge.extract.kinds.sample import text_sample
from docbarge.extract.reading import Cause, ReadFailure

_HEAD = 16 << 10
_MAX_LINE = 1 << 20


def checked_start(file: BinaryIO) -> str:
    """The first part of the text, with only its ASCII sure to be right. The file is left at offset 0."""
    head = file.read(_HEAD)
    file.seek(0)
    sample = text_sample(head) if head else ""
    if sample is None:
        raise ReadFailure(Cause.CORRUPT, "the file holds binary data, not text")
    return sample


def whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The same text in pieces that end with a line, or with a word where a line is very long."""
    rest = ""
    for block in blocks:
        text = rest + block
        end = max(text.rfind("\n"), text.rfind("\r", 0, -1)) + 1
        if len(text) - end > _MAX_LINE:
            end = text.rfind(" ", len(text) - _MAX_LINE) + 1 or len(text)
        rest = text[end:]
        if end:
            yield text[:end]
    if rest:
        yield rest

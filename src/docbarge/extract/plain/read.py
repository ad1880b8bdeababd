"""Read a text file of any size."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO

from docbarge.charsets import decode_blocks
from docbarge.extract.context import Context
from docbarge.extract.kinds.table import CSV, JSON, MARKDOWN, SVG, TSV, XML
from docbarge.extract.plain.cells import spaced_cells
from docbarge.extract.plain.elements import Malformed, declared_charset, element_text
from docbarge.extract.plain.escapes import unescaped
from docbarge.extract.plain.markdown import Outline
from docbarge.extract.plain.source import checked_start, whole_lines
from docbarge.extract.reading import Reading
from docbarge.records import Status
from docbarge.text import LINE_BREAK, flatten

# A terminal's codes end in a letter, which would join the next word of a log.
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")


def read_text(file: BinaryIO, context: Context) -> Reading:
    start = checked_start(file)
    charset = declared_charset(start) or context.charset
    if context.type in (XML, SVG):
        # What does not parse is read as it stands, so that no word is lost.
        with suppress(Malformed):
            blocks = element_text(_blocks(file, charset, context), is_drawing=context.type == SVG)
            return _gather(whole_lines(blocks), context)
        file.seek(0)
    pieces = whole_lines(_blocks(file, charset, context))
    if context.type == MARKDOWN:
        outline = Outline()
        return outline.describe(_gather(map(outline.note, pieces), context))
    if context.type == JSON:
        return _gather(map(unescaped, pieces), context)
    return _gather(spaced_cells(pieces) if context.type in (CSV, TSV) else pieces, context)


def _blocks(file: BinaryIO, charset: str, context: Context) -> Iterator[str]:
    for block in decode_blocks(file, charset):
        context.beat()
        yield block


def _gather(pieces: Iterable[str], context: Context) -> Reading:
    texts: list[str] = []
    size, gap = 0, ""
    for piece in pieces:
        if text := flatten(_COLOUR.sub("", piece)):
            texts += (gap, text)
            size += len(gap) + len(text.encode())
        if size > context.max_text:
            kept = "".join(texts).encode()[: context.max_text].decode(errors="ignore")
            return Reading(Status.OK, text=kept.rstrip(), cut=True)
        if texts:
            gap = LINE_BREAK if piece[-1] in "\r\n" else " " if piece[-1] == " " else ""
    return Reading(Status.OK if texts else Status.EMPTY, text="".join(texts))

"""Text files of any size: plain text, Markdown, CSV, JSON and XML."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import BinaryIO
from xml.parsers import expat

from docbarge.charsets import decode_blocks
from docbarge.formats.api import Context, ReadFailure, Reading
from docbarge.formats.detect.text import text_sample
from docbarge.formats.registry import CSV, JSON, MARKDOWN, SVG, TSV, XML
from docbarge.model.records import Cause, Status
from docbarge.text import LINE_BREAK, flatten

# Terminal colour codes are removed because they end in a letter, which would join the next word of a log.
_COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")

_HEAD = 16 << 10
_MAX_LINE = 1 << 20
_JOINED_PIECES = 16  # of about a megabyte each

# The comma is last because, when two delimiters fit equally well, it is more likely a decimal separator.
_DELIMITERS = "\t;|,"
_SAMPLE = 16 << 10
_ANY_QUOTED = re.compile(r'"[^"]*"')
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\r?\n', re.IGNORECASE)

# Matches a whole run of JSON escapes, so that the halves of a surrogate pair are decoded together.
_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')

_DECLARED = re.compile(r"""\s*<\?xml\s[^<>]*?encoding\s*=\s*["']([\w:.-]+)""")
_NOT_DRAWN = ("style", "script", "metadata")
_TECHNICAL = ("xmlns", "xml:", "xsi:")  # prefixes of the attributes that hold no data
_MAX_HELD_BACK = 10_000

Malformed = expat.ExpatError


def read_text(file: BinaryIO, context: Context) -> Reading:
    start = checked_start(file)
    charset = declared_charset(start) or context.charset
    if context.type in (XML, SVG):
        # Malformed XML is read as plain text, so that no words are lost.
        with suppress(Malformed):
            blocks = element_text(_blocks(file, charset, context), is_drawing=context.type == SVG)
            return _gather(whole_lines(blocks), context)
        file.seek(0)
    pieces = whole_lines(_blocks(file, charset, context))
    if context.type == MARKDOWN:
        from docbarge.formats.markdown import Outline  # its parser is slow to load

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
    texts: list[bytes] = []
    room, gap = context.max_text, ""
    for piece in pieces:
        if text := flatten(_COLOUR.sub("", piece)):
            texts.append((gap + text).encode())
            if (room := room - len(texts[-1])) < 0:
                texts[-1] = texts[-1][:room].decode(errors="ignore").rstrip().encode()
                break
        if texts:
            gap = LINE_BREAK if piece[-1] in "\r\n" else " " if piece[-1] == " " else ""
    first, more = b"".join(texts[:_JOINED_PIECES]).decode(), texts[_JOINED_PIECES:]
    return Reading(Status.OK if texts else Status.EMPTY, text=first, more_text=more, cut=room < 0)


def checked_start(file: BinaryIO) -> str:
    """Returns the start of the text, and leaves the file at offset 0. Raises ReadFailure for binary data.

    Only the ASCII characters in the result are certain to be decoded correctly.
    """
    head = file.read(_HEAD)
    file.seek(0)
    sample = text_sample(head) if head else ""
    if sample is None:
        raise ReadFailure(Cause.CORRUPT, "the file holds binary data, not text")
    return sample


def whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Regroups the text into pieces that end at a line break, or between words if a line is very long."""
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


def spaced_cells(pieces: Iterable[str]) -> Iterator[str]:
    """Replaces the delimiters in CSV or TSV text with spaces, and unquotes the cells."""
    delimiter = ""
    for piece in pieces:
        if not delimiter and (hint := _EXCEL_HINT.match(piece)):
            delimiter, piece = hint[1], "\n" + piece[hint.end() :]
        delimiter = delimiter or _delimiter(piece[:_SAMPLE])
        yield _spaced(piece, delimiter)


def _delimiter(sample: str) -> str:
    """Returns the delimiter that splits the most lines into the same number of cells."""
    lines = _ANY_QUOTED.sub("", sample).splitlines()

    def agreeing(delimiter: str) -> int:
        return max(Counter(filter(None, (line.count(delimiter) for line in lines))).values(), default=0)

    best = max(_DELIMITERS, key=agreeing)
    return best if agreeing(best) else ","


def _spaced(piece: str, delimiter: str) -> str:
    # The csv module is not used, because it would treat everything after a stray quote as one cell.
    inside = rf"[^{re.escape(delimiter)}\r\n]"
    parts = re.split(rf'"(?<!{inside}")((?>(?:[^"]++|"")*))"(?!{inside})', piece)
    parts[::2] = (part.replace(delimiter, " ") for part in parts[::2])
    parts[1::2] = (part.replace('""', '"') for part in parts[1::2])
    return "".join(parts) or " "


def unescaped(piece: str) -> str:
    return _ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), piece)


def declared_charset(start: str) -> str:
    return match[1] if (match := _DECLARED.match(start)) else ""


def element_text(blocks: Iterable[str], *, is_drawing: bool) -> Iterator[str]:
    """Yields the text content of XML, then its attributes' values unless it is a drawing.

    Raises `Malformed` if the XML cannot be parsed. Expat never opens external resources by itself, and it
    rejects entities that expand excessively.
    """
    collector = _Collector(is_drawing)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = collector.start
    parser.EndElementHandler = collector.end
    parser.CharacterDataHandler = collector.text
    parser.SkippedEntityHandler = collector.entity
    for index, block in enumerate(blocks):
        parser.Parse(block if index else block.lstrip())
        yield collector.take()
    parser.Parse("", True)
    collector.add_attributes()
    yield collector.take()


class _Collector:
    def __init__(self, is_drawing: bool) -> None:
        self._is_drawing = is_drawing
        self._depth_in_skipped = 0
        self._texts: list[str] = []
        # Each element's values, as one line. They are held back, since they would interrupt a phrase.
        self._attributes: dict[str, None] = {}

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._is_drawing:
            values = (value for key, value in attributes.items() if not key.startswith(_TECHNICAL))
            self._attributes[" ".join(values)] = None
            if len(self._attributes) >= _MAX_HELD_BACK:
                self.add_attributes()
        elif self._depth_in_skipped or name.rpartition(":")[2] in _NOT_DRAWN:
            self._depth_in_skipped += 1
        self._texts.append(" ")

    def add_attributes(self) -> None:
        self._texts += (f"\n{line}\n" for line in self._attributes if line)
        self._attributes.clear()

    def end(self, name: str) -> None:
        self._depth_in_skipped = max(0, self._depth_in_skipped - 1)
        self._texts.append(" ")

    def text(self, text: str) -> None:
        if not self._depth_in_skipped:
            self._texts.append(text)

    def entity(self, name: str, is_parameter: bool) -> None:
        """Handles an entity that is defined in a DTD, which is never fetched. Most DTDs use HTML's names."""
        from html.entities import html5

        self.text(html5.get(f"{name};", " "))

    def take(self) -> str:
        text = "".join(self._texts)
        self._texts.clear()
        return text

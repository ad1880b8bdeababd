"""Read an HTML page."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import BinaryIO

from selectolax.lexbor import LexborHTMLParser, LexborNode

from docbarge.charsets import decode_blocks
from docbarge.extract.context import Context
from docbarge.extract.html.metatags import with_metatags
from docbarge.extract.html.selectors import outermost, split_capture
from docbarge.extract.html.visible import INVISIBLE, drop_invisible, parse, text_of
from docbarge.extract.plain.source import checked_start
from docbarge.extract.reading import Reading
from docbarge.records import Status
from docbarge.text import one_line

# The parser holds the whole page, and a tag with its text costs it some 400 bytes.
MAX_TAGS = 2_000_000
MAX_CHARACTERS = 128 << 20

_DECLARED = re.compile(
    r"""<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)""", re.IGNORECASE
)
# An unclosed heading holds the following ones.
_HEADINGS = ":is({0}):not(:is({0}) *)".format("h1,h2,h3,h4,h5,h6")
_Matches = list[tuple[LexborNode, str]]  # each with the attribute to take, if any


def read_html(file: BinaryIO, context: Context) -> Reading:
    options = context.html()
    source, is_whole = _source(file, context)
    page = parse(source)
    context.beat()
    reading = with_metatags(Reading(Status.OK), page, options.metatags)
    # Selectors run while the page is whole.
    matches = {name: _matches(page, selectors) for name, selectors in options.capture.items()}
    parts = _selected(page, options.select) if options.select else page.tags("html")[:1]
    drop_invisible(page)
    context.beat()
    reading = replace(reading, text=text_of(parts), headings=_headings(parts), captured=_captured(matches))
    if not is_whole:
        return replace(
            reading, status=Status.PARTIAL, error="the page is so large that only its start was read"
        )
    if not parts:
        return replace(reading, status=Status.EMPTY, error="no part of the page matches --select")
    return reading if reading.text else replace(reading, status=Status.EMPTY)


def _source(file: BinaryIO, context: Context) -> tuple[str, bool]:
    """The page's source, and whether that is all of it."""
    declared = _DECLARED.search(checked_start(file))
    blocks: list[str] = []
    tags = characters = 0
    for block in filter(None, decode_blocks(file, declared[1] if declared else context.charset)):
        if tags > MAX_TAGS or characters > MAX_CHARACTERS:
            return "".join(blocks), False
        context.beat()
        blocks.append(block)
        tags += block.count("<")
        characters += len(block)
    return "".join(blocks), True


def _selected(page: LexborHTMLParser, selector: str) -> list[LexborNode]:
    return outermost([node for node in page.css(selector) if node.tag not in INVISIBLE])


def _headings(parts: Sequence[LexborNode]) -> tuple[str, ...]:
    nodes = [node for part in parts for node in part.css(_HEADINGS)]
    # Site generators put a sign beside each heading, as a link to it.
    headings = (one_line(node.text()).strip("¶§ ") for node in nodes)
    return tuple(dict.fromkeys(filter(None, headings)))


def _matches(page: LexborHTMLParser, selectors: Sequence[str]) -> _Matches:
    return [(node, attribute) for css, attribute in map(split_capture, selectors) for node in page.css(css)]


def _captured(matches: Mapping[str, _Matches]) -> dict[str, list[str]]:
    values = {name: dict.fromkeys(_value(*match) for match in found) for name, found in matches.items()}
    return {name: kept for name, found in values.items() if (kept := list(filter(None, found)))}


def _value(node: LexborNode, attribute: str) -> str:
    if not attribute:
        return one_line(node.text())
    # HTML's attributes are in lower case by now, and SVG's are not.
    return one_line(node.attributes.get(attribute) or node.attributes.get(attribute.lower()) or "")

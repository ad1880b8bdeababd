"""The title, headings and front matter of Markdown."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from docbarge.formats.api import Reading
from docbarge.formats.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.text import one_line

_MAX_HEADING = 1000
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+) *\n(?=[\w#-].*[:=#]|#)((?:.*\n)*?)(?:\1|\.\.\.) *$", re.MULTILINE
)
_ENTRY = re.compile(r"^([\w-]+) *[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE)
_ITEM = re.compile(r"\n\s*- ")
_ANCHOR = re.compile(r"\s*\{#[\w-]+\}$")  # an explicit link id, which many site generators support
# Parsing inline markup is the slow part, so it is done only for headings.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


class Outline:
    """Collects the headings and front matter of a Markdown file that is read in pieces."""

    def __init__(self) -> None:
        self._entries: list[tuple[str, str]] | None = None
        self._headings: dict[str, None] = {}
        self._fence = ""  # the opening fence of a code block, if the last piece ended inside one

    def note(self, piece: str) -> str:
        """Scans the next piece of the file, which must be whole lines, and returns it unchanged."""
        text = "\n".join(piece.splitlines()) + "\n"
        if self._entries is None:
            front = _FRONT_MATTER.match(text)
            self._entries = _entries(front[2]) if front else []
            text = text[front.end() :] if front else text
        links: dict[str, Any] = {}
        tokens = _BLOCKS.parse(self._fence + text, links)
        for opening, content in pairwise(tokens):
            if opening.type == "heading_open" and len(content.content) <= _MAX_HEADING:
                self._headings[_plain(content.content, links)] = None
        self._fence = f"{tokens[-1].markup}\n" if tokens and _is_open_fence(tokens[-1]) else ""
        return piece

    def describe(self, reading: Reading) -> Reading:
        meta = raw_meta(self._entries or ())
        headings = tuple(filter(None, self._headings))
        return replace(
            reading,
            title=usable_title(first_of(meta, "title")) or usable_title(next(iter(headings), "")),
            author="; ".join(all_of(meta, "author", "authors")),
            description=first_of(meta, "description", "summary"),
            keywords=split_keywords(all_of(meta, "keywords", "tags")),
            created=iso_date(first_of(meta, "created", "date")),
            headings=headings,
            meta=meta,
        )


def _entries(front_matter: str) -> list[tuple[str, str]]:
    """Returns the top-level plain values and list items of YAML or TOML front matter, with their keys.

    A real parser would reject what people often write, such as an unquoted title that contains a colon.
    """
    return [(key, _unquoted(item)) for key, value in _ENTRY.findall(front_matter) for item in _items(value)]


def _items(value: str) -> list[str]:
    if (bare := value.strip()).startswith("[") and bare.endswith("]"):
        return bare[1:-1].split(",")
    return _ITEM.split(value) if _ITEM.match(value) else [re.sub(r"^[>|][+-]?\n", "", bare)]


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value


def _is_open_fence(token: Token) -> bool:
    start, end = token.map or (0, 0)
    return token.type == "fence" and end - start == token.content.count("\n") + 1


def _plain(heading: str, links: dict[str, Any]) -> str:
    """Returns the text of a heading, without markup and images."""
    (line,) = _INLINE.parseInline(_ANCHOR.sub("", heading), links)
    shown = (token for token in line.children or () if token.type not in ("image", "html_inline"))
    return one_line("".join(" " if token.type.endswith("break") else token.content for token in shown))

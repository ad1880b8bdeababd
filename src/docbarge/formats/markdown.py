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
_ANCHOR = re.compile(r"\s*\{#[\w-]+\}$")  # an id for links, which many site generators take
# Only headings need their inline markup parsed, and that is the slow half.
_BLOCKS = MarkdownIt("commonmark").enable("table").disable("inline")
_INLINE = MarkdownIt("commonmark")


class Outline:
    def __init__(self) -> None:
        self._entries: list[tuple[str, str]] | None = None
        self._headings: dict[str, None] = {}
        self._fence = ""  # the line that opened a block of code, if the last piece ended inside it

    def note(self, piece: str) -> str:
        """Takes in the next whole lines, and gives them back."""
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
    """The top level's plain values and lists, in YAML or TOML.

    A real parser gives nothing for what people often write, such as a title with a colon and no quotes.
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
    """The words of a heading, without markup and pictures."""
    (line,) = _INLINE.parseInline(_ANCHOR.sub("", heading), links)
    shown = (token for token in line.children or () if token.type not in ("image", "html_inline"))
    return one_line("".join(" " if token.type.endswith("break") else token.content for token in shown))

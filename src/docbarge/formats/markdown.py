"""The title, headings and front matter of Markdown."""

import re
from dataclasses import replace

from docbarge.formats.api import Reading
from docbarge.formats.metadata import all_of, first_of, iso_date, raw_meta, split_keywords, usable_title
from docbarge.text import one_line

_MAX_HEADING = 1000
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+) *\n(?=[\w#-].*[:=#]|#)((?:.*\n)*?)(?:\1|\.\.\.) *$", re.MULTILINE
)
_ENTRY = re.compile(r"^([\w-]+) *[:=](.*(?:\n[ \t-].*)*)", re.MULTILINE)
_ITEM = re.compile(r"\n\s*- ")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*?)(?:[ \t]#+|\{#[\w-]+\})?")
_UNDERLINE = re.compile(r" {0,3}(=+|--+)")
_PARAGRAPH = re.compile(r" {0,3}(?![-*+>] |\d+\. |[|<]|---)\S")
_LINK = re.compile(r"(!?)\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])")
_EMPHASIS = re.compile(r"(?<!\w)(\*{1,3}|_{1,3}|`+)(\S.*?)\1(?!\w)")


class Outline:
    def __init__(self) -> None:
        self._entries: list[tuple[str, str]] | None = None
        self._headings: dict[str, None] = {}
        self._fence = ""  # that opened the block of code which the text is in
        self._previous = ""

    def note(self, piece: str) -> str:
        """Takes in the next whole lines, and gives them back."""
        text = "\n".join(piece.splitlines())
        if self._entries is None:
            front = _FRONT_MATTER.match(text)
            self._entries = _entries(front[2]) if front else []
            text = text[front.end() :] if front else text
        for line in text.split("\n"):
            self._note_line(line.rstrip() if len(line) <= _MAX_HEADING else "")
        return piece

    def _note_line(self, line: str) -> None:
        previous, self._previous = self._previous, ""
        if self._fence:
            if line.lstrip().startswith(self._fence) and not line.lstrip().strip("`~"):
                self._fence = ""
        elif fence := _FENCE.match(line):
            self._fence = fence[1]
        elif heading := _HEADING.fullmatch(line):
            self._headings[_plain(heading[1])] = None
        elif _UNDERLINE.fullmatch(line):
            self._headings[_plain(previous)] = None
        elif _PARAGRAPH.match(line):
            self._previous = line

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
    """The top level's plain values and lists, in YAML or TOML."""
    return [(key, _unquoted(item)) for key, value in _ENTRY.findall(front_matter) for item in _items(value)]


def _items(value: str) -> list[str]:
    if (bare := value.strip()).startswith("[") and bare.endswith("]"):
        return bare[1:-1].split(",")
    return _ITEM.split(value) if _ITEM.match(value) else [re.sub(r"^[>|][+-]?\n", "", bare)]


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if value[:1] in ("'", '"') and value[-1] == value[0] else value


def _plain(heading: str) -> str:
    for _ in range(2):  # a badge is an image inside a link
        heading = _LINK.sub(lambda link: "" if link[1] else link[2], heading)
    return one_line(_EMPHASIS.sub(r"\2", re.sub(r"</?(a|img|br|span|b|i|code)\b[^<>]*>", "", heading)))

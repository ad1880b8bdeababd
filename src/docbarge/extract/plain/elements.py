"""The text of an XML file's elements."""

import re
from collections.abc import Iterable, Iterator
from xml.parsers import expat

_DECLARED = re.compile(r"""\s*<\?xml\s[^<>]*?encoding\s*=\s*["']([\w:.-]+)""")
_NOT_DRAWN = ("style", "script", "metadata")

Malformed = expat.ExpatError


def declared_charset(start: str) -> str:
    return match[1] if (match := _DECLARED.match(start)) else ""


def element_text(blocks: Iterable[str], *, is_drawing: bool) -> Iterator[str]:
    """Raises Malformed. Expat opens nothing by itself, and refuses entities that multiply."""
    collector = _Collector(_NOT_DRAWN if is_drawing else ())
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
    yield collector.take()


class _Collector:
    def __init__(self, skipped: tuple[str, ...]) -> None:
        self._skipped = skipped
        self._depth_in_skipped = 0
        self._texts: list[str] = []

    def start(self, name: str, attributes: dict[str, str]) -> None:
        if self._depth_in_skipped or name.rpartition(":")[2] in self._skipped:
            self._depth_in_skipped += 1
        self._texts.append(" ")

    def end(self, name: str) -> None:
        self._depth_in_skipped = max(0, self._depth_in_skipped - 1)
        self._texts.append(" ")

    def text(self, text: str) -> None:
        if not self._depth_in_skipped:
            self._texts.append(text)

    def entity(self, name: str, is_parameter: bool) -> None:
        """One that is defined in a DTD, which is never fetched. Most DTDs use the names of HTML."""
        from html.entities import html5

        self.text(html5.get(f"{name};", " "))

    def take(self) -> str:
        text = "".join(self._texts)
        self._texts.clear()
        return text

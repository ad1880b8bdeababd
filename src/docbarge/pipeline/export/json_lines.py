"""The JSON export: a line for each document, or for each of its pages."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from docbarge.search.views.all_hits import AllHits
from docbarge.text import LINE_BREAK

# These are about the whole text, or too long to repeat on each page.
_NOT_ON_A_PAGE = ("text", "page_starts", "page_names", "pages_end", "characters", "headings", "meta")
_BREAKS_A_LINE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff]")


def json_lines(hits: AllHits, queries: Sequence[str], *, by_page: bool) -> Iterator[bytes]:
    for found, numbers in hits.documents(with_text=True):
        document = found.fields | {"id": found.id, "index": found.index}
        if any(queries):
            document["queries"] = [queries[number] for number in numbers]
        for line in _pages(document) if by_page else [document]:
            encoded = json.dumps(line, ensure_ascii=False, separators=(",", ":"))
            yield _BREAKS_A_LINE.sub(lambda one: f"\\u{ord(one[0]):04x}", encoded).encode() + b"\n"


def _pages(document: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields each page, and then any text that is on no page, with `page` null."""
    text, starts, names = (
        str(document.get("text", "")),
        document.get("page_starts", []),
        document.get("page_names", []),
    )
    shared = {name: value for name, value in document.items() if name not in _NOT_ON_A_PAGE}
    end = document.get("pages_end", len(text)) if starts else 0
    for number, (start, stop) in enumerate(pairwise([*starts, end]), 1):
        named = {"page_name": names[number - 1]} if number <= len(names) else {}
        yield shared | {"page": number, **named, "text": text[start:stop].removesuffix(LINE_BREAK)}
    if text[end:] or not starts:
        yield shared | {"page": None, "text": text[end:]}

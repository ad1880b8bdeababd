"""Splitting a long text into sections, each of which is a document that a small server can index and mark.

The first section has the record's id, and stands for the file in counts and results. The further ones name it
in `section_of`. All have the record's fingerprint, so a section that is left from an earlier text never
counts for a later one.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from docbarge.model.vectors import PACKED
from docbarge.text import LINE_BREAK

MAX_CHARACTERS = 1_000_000
# A section ends with the start of the next one, so that a phrase of this length is whole in one of them.
MAX_PHRASE = 10_000
_OVERLAP = 2 * MAX_PHRASE  # at most, since it ends between words
_SLACK = 200_000  # how much shorter a section may be, to end where a page does
# These grow with the text.
_ONLY_IN_FIRST = ("page_starts", "page_names", "headings", "section_starts", PACKED)
_UP_TO_A_GAP = re.compile(r".*\W", re.DOTALL)

Fields = dict[str, Any]


def section_id(record_id: str, number: int) -> str:
    """Sections are numbered from 1."""
    return record_id if number == 1 else f"{record_id}-{number}"


def split(record_id: str, fields: Fields) -> Iterator[tuple[str, Fields]]:
    """Yields the id and the fields of each section. A short text gives `fields` as they are."""
    text = fields.get("text")
    if not isinstance(text, str) or len(text) <= MAX_CHARACTERS:
        yield record_id, fields
        return
    starts = [0]
    while len(text) - starts[-1] > MAX_CHARACTERS:
        starts.append(_next_start(text, starts[-1], fields.get("page_starts", ())))
    first = fields | {"section_count": len(starts), "section_starts": starts}
    further = {name: value for name, value in first.items() if name not in _ONLY_IN_FIRST}
    for number, (start, end) in enumerate(pairwise([*starts, len(text)]), 1):
        own = {"text": text[start : _between_words(text, end + MAX_PHRASE, end + _OVERLAP)]}
        if number == 1:
            yield record_id, first | own
        else:
            key = section_id(record_id, number)
            yield key, further | own | {"id": key, "section_of": record_id, "section_number": number}


def joined(first: Fields, further_texts: Iterable[str]) -> Fields:
    """The inverse of `split`, given the first section and the texts of the others in order."""
    lengths = [end - start for start, end in pairwise(first["section_starts"])]
    texts = zip([first["text"], *further_texts], [*lengths, None], strict=True)
    fields = {name: value for name, value in first.items() if not name.startswith("section_")}
    return fields | {"text": "".join(text[:length] for text, length in texts)}


def _next_start(text: str, start: int, page_starts: Sequence[int]) -> int:
    latest = start + MAX_CHARACTERS - _OVERLAP
    pages = bisect_right(page_starts, latest)
    if pages and latest - _SLACK <= page_starts[pages - 1] <= latest:
        return page_starts[pages - 1]
    return _between_words(text, latest - _SLACK, latest)


def _between_words(text: str, earliest: int, latest: int) -> int:
    """Returns a position in this range that starts a line or else a word, or `latest` if there is none."""
    if latest >= len(text):
        return len(text)
    for gap in (LINE_BREAK, " "):
        if (found := text.rfind(gap, earliest, latest)) >= 0:
            return found + len(gap)
    return match.end() if (match := _UP_TO_A_GAP.match(text, earliest, latest)) else latest

"""Keeping a reading within the limits of a record, and saying so."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from docbarge.extract.reading import Reading
from docbarge.records import Status
from docbarge.text import LINE_BREAK

MAX_FIELD = 1 << 20


def text_bytes(reading: Reading) -> int:
    return _size(reading.pages or [reading.text])


def as_partial(reading: Reading, why: str) -> Reading:
    status = reading.status if reading.status in (Status.FAILED, Status.ENCRYPTED) else Status.PARTIAL
    return replace(reading, status=status, error="; ".join(filter(None, [reading.error, why])))


def bounded(reading: Reading, max_text: int) -> Reading:
    if text_bytes(reading) > max_text:
        pages, (text,) = _cut(reading.pages, max_text), _cut([reading.text], max_text)
        reading = replace(reading, pages=pages, text=text, cut=True)
    if reading.cut:
        reading = as_partial(reading, "the text is cut; raise --max-text")
    if _size(reading.headings) > MAX_FIELD:  # they stand in the text too, so nothing is lost
        reading = replace(reading, headings=_kept(reading.headings))
    values = [[reading.author], [reading.description], reading.keywords, *reading.captured.values()]
    if max(map(_size, values)) > MAX_FIELD:
        reading = replace(
            as_partial(reading, f"a field is cut at {MAX_FIELD >> 20} MB"),
            author=_cut([reading.author], MAX_FIELD)[0],
            description=_cut([reading.description], MAX_FIELD)[0],
            keywords=_kept(reading.keywords),
            captured={name: _kept(found) for name, found in reading.captured.items()},
        )
    return reading


def _size(texts: Iterable[str]) -> int:
    """The bytes of the texts, once they are joined."""
    sizes = [len(text) if text.isascii() else len(text.encode()) for text in texts if text]
    return sum(sizes) + len(LINE_BREAK) * (len(sizes) - 1) if sizes else 0


def _kept(values: Sequence[str]) -> list[str]:
    return list(filter(None, _cut(values, MAX_FIELD)))


def _cut(texts: Sequence[str], room: int) -> list[str]:
    """As many texts, with nothing in those that there is no room for."""
    kept = []
    for text in texts:
        encoded = text.encode()
        kept.append(encoded[: max(0, room)].decode(errors="ignore").rstrip())
        room -= len(encoded) + len(LINE_BREAK) if text else 0
    return kept

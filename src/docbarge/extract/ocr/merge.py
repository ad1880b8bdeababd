"""Joining a page's own text with what OCR sees on it."""

import re
import unicodedata
from collections import Counter

from docbarge.extract.ocr.words import UNSPACED
from docbarge.text import LINE_BREAK, flatten

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def merge(own: str, recognised: str) -> str:
    """The flattened text `own`, and after it the recognised words that it does not account for."""
    if not own:
        return flatten(recognised)
    unseen = _words(own)
    # Whole lines go first, so that a stamp takes its own words and not their twins in a sentence of the scan.
    lines = [line for line in recognised.splitlines() if not _strike(line, unseen)]
    rests = (" ".join(token for token in line.split() if not _strike(token, unseen)) for line in lines)
    added = flatten("\n".join(filter(_WORD.search, rests)))
    return own + LINE_BREAK + added if added else own


def _strike(text: str, unseen: Counter[str]) -> bool:
    """Take the text's words off the count, if it has some and all are there."""
    words = _words(text)
    if not words or any(unseen[word] < count for word, count in words.items()):
        return False
    unseen.subtract(words)
    return True


def _words(text: str) -> Counter[str]:
    """Without case and accents, which OCR often gets wrong and search ignores."""
    return Counter(_WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())))

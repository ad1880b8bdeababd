"""From Tesseract's words to a page's text: dropping noise, and merging with the page's own text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from docbarge.formats.ocr.tesseract import Word
from docbarge.formats.pdf.repair import repair_text
from docbarge.text import LINE_BREAK, flatten

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese
_SURE = 80
_PLAUSIBLE = 60
_WRITTEN = 20  # words
# Specks and edges are read as one or two letters, often with confidence.
_SUBSTANTIAL = re.compile(rf"\w\S*\w\S*\w|[{UNSPACED}\uac00-\ud7af]{{2}}")
_FALSE_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")

_WORD = re.compile(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")


def weight(words: Sequence[Word]) -> int:
    """The characters in words that are surely there."""
    return sum(len(word.text) for word in words if _is_sure(word))


def reads_well(words: Sequence[Word]) -> bool:
    return weight(words) > 0.5 * sum(len(word.text) for word in words)


def is_illegible(words: Sequence[Word]) -> bool:
    """Much writing, and little of it read: another script, or handwriting. A picture gives only crumbs."""
    is_written = sum(len(word.text) > 3 for word in words) >= _WRITTEN
    return is_written and weight(words) < 0.4 * sum(len(word.text) for word in words)


def text_of(words: Sequence[Word]) -> str:
    """The mended lines. A doubtful line counts only in a paragraph that has a sure word."""
    sound = {word.paragraph for word in words if _is_sure(word)}
    lines = []
    for (paragraph, _), group in groupby(words if sound else (), lambda word: (word.paragraph, word.line)):
        line = list(group)
        if paragraph in sound or fmean(word.confidence for word in line) >= _PLAUSIBLE:
            lines.append(" ".join(word.text for word in line))
    return repair_text(_FALSE_SPACE.sub("", "\n".join(lines)))


def _is_sure(word: Word) -> bool:
    return word.confidence >= _SURE and bool(_SUBSTANTIAL.search(word.text))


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

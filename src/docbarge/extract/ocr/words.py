"""Telling text from what Tesseract makes of a picture, or of a page the wrong way up."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from docbarge.extract.ocr.tesseract import Word
from docbarge.extract.pdf.mend import repair_text

UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese
_SURE = 80
_PLAUSIBLE = 60
_WRITTEN = 20  # words
# Specks and edges are read as one or two letters, often with confidence.
_SUBSTANTIAL = re.compile(rf"\w\S*\w\S*\w|[{UNSPACED}\uac00-\ud7af]{{2}}")
_FALSE_SPACE = re.compile(f"(?<=[{UNSPACED}]) (?=[{UNSPACED}])")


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

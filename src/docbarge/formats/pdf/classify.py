"""Classifies a PDF page by whether its extracted text matches what a person sees on it."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from docbarge.formats.pdf.document import Condition
from docbarge.formats.pdf.repair import repair_text
from docbarge.text import flatten

Box = tuple[float, float, float, float]  # left, bottom, right, top

# A scanned page may have a little real text stamped on it: a page number or a fax header in the margins, or
# one word such as COPY anywhere.
_MARGIN = 0.12
_MAX_STAMP = 200
_MAX_STAMP_IN_BODY = 12
_MIN_SCAN_COVER = 0.6

# Control characters, private-use characters, and the replacement character.
_CODE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_WORD = re.compile(r"[^\W\d_]{4,}")
_VOWEL = re.compile("[aeiouyAEIOUY]")


@dataclass(frozen=True)
class PageLayout:
    """What is drawn on a page. It is slow to compute, so it is used only for pages with little text."""

    image_cover: float  # the images' area, as a share of the page's
    has_hidden_text: bool  # invisible text, such as OCR programs put over a scan
    body_text: str  # the text inside the margins


def body_of(page: Box) -> Box:
    left, bottom, right, top = page
    across, up = (right - left) * _MARGIN, (top - bottom) * _MARGIN
    return left + across, bottom + up, right - across, top - up


def classify_page(
    glyphs: str, layout: Callable[[], PageLayout], *, unmapped: bool = False
) -> tuple[Condition, str]:
    """Returns a page's condition and its repaired, flattened text.

    `unmapped` means that the page's fonts do not map their glyphs to characters.
    """
    repaired = repair_text(glyphs)
    text = flatten(repaired.replace("\ufffd", " "))
    if _is_mostly_codes(repaired) or (unmapped and _lacks_vowels(text)):
        return Condition.GARBLED, text
    if len(text) <= _MAX_STAMP and _is_scan(text, layout()):
        return Condition.SCANNED, text
    if not text:
        return Condition.BLANK, text
    return Condition.SPACED if _is_spaced(text) else Condition.READ, text


def letters_in_words(text: str) -> int:
    """Measures how much of a text is searchable, by counting the letters in words of four or more letters."""
    return sum(map(len, _WORD.findall(text)))


def _is_scan(text: str, drawn: PageLayout) -> bool:
    if not text:
        return drawn.image_cover > 0
    return (
        drawn.image_cover >= _MIN_SCAN_COVER
        and not drawn.has_hidden_text
        and len("".join(drawn.body_text.split())) <= _MAX_STAMP_IN_BODY
    )


def _is_mostly_codes(text: str) -> bool:
    # The threshold is high because formulas and tables of symbols contain such codes among good text. For a
    # long page, a sample of every seventh character is enough to show that it is fine.
    if len(text) > 500 and len(_CODE.findall(text[::7])) < len(text) / 7 / 20:
        return False
    return len(_CODE.findall(text)) > 0.2 * len("".join(text.split()))


def _lacks_vowels(text: str) -> bool:
    """Detects garbled text by its lack of vowels.

    PDFium returns an unmapped glyph's number as its character. That gives the right text only if the font's
    glyphs are in ASCII order.
    """
    letters = sum(map(str.isalpha, text))
    return letters >= 20 and len(_VOWEL.findall(text)) < 0.25 * letters


def _is_spaced(text: str) -> bool:
    if text.count(" ") < len(text) / 3:
        return False
    tokens = text.split()
    singles = sum(len(token) == 1 and (token.islower() or token.isupper()) for token in tokens)
    return (
        singles >= 10 and singles > len(tokens) / 2 and letters_in_words(text) < 0.1 * sum(map(len, tokens))
    )

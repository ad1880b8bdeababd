"""Decide whether a page's text is what a reader of the page sees."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from docbarge.formats.pdf.document import Condition
from docbarge.formats.pdf.repair import repair_text
from docbarge.text import flatten

Box = tuple[float, float, float, float]  # left, bottom, right, top

# A scan may carry a stamp: a page number or a fax header in the margins, or one word such as COPY anywhere.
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
    """What a page draws. Costly to find out, so it is asked only of pages with little text."""

    image_cover: float  # the images' area, as a share of the page's
    has_hidden_text: bool  # as OCR leaves over a scan
    body_text: str  # the text inside the margins


def body_of(page: Box) -> Box:
    left, bottom, right, top = page
    across, up = (right - left) * _MARGIN, (top - bottom) * _MARGIN
    return left + across, bottom + up, right - across, top - up


def classify_page(
    glyphs: str, layout: Callable[[], PageLayout], *, unmapped: bool = False
) -> tuple[Condition, str]:
    """A page's condition and its finished text. `unmapped` says that its fonts name no characters."""
    mended = repair_text(glyphs)
    text = flatten(mended.replace("\ufffd", " "))
    if _is_mostly_codes(mended) or (unmapped and _lacks_vowels(text)):
        return Condition.GARBLED, text
    if len(text) <= _MAX_STAMP and _is_scan(text, layout()):
        return Condition.SCANNED, text
    if not text:
        return Condition.BLANK, text
    return Condition.SPACED if _is_spaced(text) else Condition.READ, text


def letters_in_words(text: str) -> int:
    """How much of a text can be searched for: its letters in words of four or more."""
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
    # The bar is high because formulas and tables of symbols hold such codes among good text.
    # Every seventh character of a long page is enough to clear it.
    if len(text) > 500 and len(_CODE.findall(text[::7])) < len(text) / 7 / 20:
        return False
    return len(_CODE.findall(text)) > 0.2 * len("".join(text.split()))


def _lacks_vowels(text: str) -> bool:
    """PDFium passes unnamed glyphs on by number. That spells the text only if the font is in ASCII order."""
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

"""Decides whether a hyphen that ends a line splits a word or belongs to it, by the document's other words."""

import re
import string
from collections.abc import Sequence
from itertools import pairwise, starmap

from docbarge.text import LINE_BREAK

UNDECIDED = "\u00ad"  # stands between the two halves, until `decide_hyphens` has seen every page

# These follow a hanging hyphen, as in "Verpackungs- und Versandkosten".
_CONJUNCTIONS = frozenset("und oder bzw sowie and och og eller tai és vagy и или".split())
_PERHAPS_CONJUNCTIONS = frozenset("als bis en et ja of or ou to".split())  # they also end words
_PUNCTUATION = string.punctuation + "“”„‘’«»…"
_MIN_HALF = 3
_MIN_LONG_HALF = 4
_MIN_UNKNOWN_HALF = 6
_MAX_WORD = 80
_SAMPLE = 100_000  # characters; the words of a longer document are taken from some of its pages
_LETTERS = re.compile(r"[^\W\d_]+")


def decide_hyphens(pages: Sequence[str]) -> list[str]:
    """Replaces each UNDECIDED. If the document does not settle one, the other reading follows its page."""
    if not any(UNDECIDED in page for page in pages):
        return list(pages)
    tokens = set[str]()
    for page in pages[:: 1 + sum(map(len, pages)) // _SAMPLE]:
        tokens.update(page.split())
    words = {token.strip(_PUNCTUATION).lower() for token in tokens}
    pieces = [page.split(UNDECIDED) for page in pages]
    halves = [list(starmap(_halves, pairwise(some))) for some in pieces]
    splits_words = any((first + second).lower() in words for pairs in halves for first, second in pairs)
    decided = []
    for some, pairs in zip(pieces, halves, strict=True):
        choices = [_choose(first, second, words, splits_words) for first, second in pairs]
        text = some[0] + "".join(gap + piece for (gap, _), piece in zip(choices, some[1:], strict=True))
        others = " ".join(dict.fromkeys(other for _, other in choices if other))
        decided.append(text + LINE_BREAK + others if others else text)
    return decided


def _halves(before: str, after: str) -> tuple[str, str]:
    first, second = _LETTERS.match(before[:-_MAX_WORD:-1]), _LETTERS.match(after)
    return first[0][::-1] if first else "", second[0] if second else ""


def _choose(first: str, second: str, words: set[str], splits_words: bool) -> tuple[str, str]:
    """Returns what goes between the halves, and the other reading or "" if there is no doubt."""
    joined, apart = first + second, f"{first}{' ' if len(first) == 1 else '-'}{second}"
    if joined.lower() in words:
        return "", ""
    if apart.lower() in words:
        return "-", ""
    if len(first) == 1:  # a drop cap, which may be a word of its own
        return "", apart
    if second in _CONJUNCTIONS:
        return "- ", joined
    # Where other words are split, this is more likely one of them, unless its halves are words.
    known = (first.lower() in words) + (second.lower() in words)
    is_compound = known == 2 or not splits_words
    needed = _MIN_HALF if is_compound else _MIN_LONG_HALF if known else _MIN_UNKNOWN_HALF
    may_be_apart = min(len(first), len(second)) >= needed
    may_hang = second in _PERHAPS_CONJUNCTIONS and (len(first) > _MIN_LONG_HALF or not splits_words)
    return "", apart if may_be_apart or may_hang else ""

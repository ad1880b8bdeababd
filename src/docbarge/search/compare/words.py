"""A text as the words in it, for texts that different extractors have laid out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from docbarge.search.compare.result import FieldDifference, WordDifference

_EXAMPLES = 8
_LONGEST = 40
_CONTEXT = 30
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, where a line may break anywhere
# Not \w, which leaves out the vowel signs of Indic scripts.
_BETWEEN = r"\s\x00-/:-@\[-`{-\xbf\u2000-\u2bff\u3000-\u303f\ud800-\uf8ff\ufeff-\uffff"
_WORD = re.compile(f"[{_UNSPACED}]|[^{_BETWEEN}{_UNSPACED}]+")


def words_of(text: str) -> Iterator[str]:
    return (match[0] for match in _WORD.finditer(text))


def compare_words(a: str, b: str) -> tuple[FieldDifference, WordDifference] | None:
    """None if the texts have the same words, as often. Order, spacing, punctuation and ligatures are free."""
    a, b = (unicodedata.normalize("NFKC", text) for text in (a, b))
    in_a, in_b = Counter(words_of(a)), Counter(words_of(b))
    lost, gained = in_a - in_b, in_b - in_a
    if not (lost or gained):
        return None
    words = WordDifference(in_a.total(), lost.total(), gained.total(), _first(lost), _first(gained))
    return FieldDifference("text", _around(a, lost, in_b), _around(b, gained, in_a)), words


def _first(words: Counter[str]) -> tuple[str, ...]:
    return tuple(word[:_LONGEST] for word in islice(words, _EXAMPLES))


def _around(text: str, surplus: Counter[str], in_other: Counter[str]) -> str:
    """The first word that the other text lacks, or else has less often, in its setting."""
    wanted = {word for word in surplus if word not in in_other} or surplus.keys()
    if not wanted:
        return ""
    at = next(match.start() for match in _WORD.finditer(text) if match[0] in wanted)
    return excerpt(text, at)


def excerpt(text: str, at: int) -> str:
    start, end = max(0, at - _CONTEXT), at + 2 * _CONTEXT
    return "…" * (start > 0) + text[start:end] + "…" * (end < len(text))

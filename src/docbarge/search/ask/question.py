"""The terms that a question is searched by."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import regex

from docbarge.detect_language import can_detect, detect
from docbarge.errors import UsageError
from docbarge.query.folding import fold
from docbarge.query.words import WORD, has_unspaced
from docbarge.search.ask.function_words import function_words
from docbarge.search.request import MAX_QUESTION
from docbarge.text import UNSPACED

_WORD = regex.compile(WORD)
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_HAN = regex.compile(r"\p{Han}")
# Letters and digits of the scripts that have spaces, with their vowel signs.
_IN_WORD = "0-9a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u060b\u0620-\u0963\u0966-\u0dff\u10a0-\u10ff"
_MOST_TERMS = 100  # a server limits a query's clauses
_SHORTEST_STEM, _LONGEST_STEM, _ENDING = 4, 7, 2


@dataclass(frozen=True)
class Term:
    """A folded word, or one or two characters of a script without spaces."""

    word: str

    @cached_property
    def is_unspaced(self) -> bool:
        return bool(has_unspaced(self.word))

    @cached_property
    def stem(self) -> str:
        """The start that other forms of the word share. A cut by length works in every language."""
        if not self.has_forms:
            return self.word
        return self.word[: min(max(len(self.word) - _ENDING, _SHORTEST_STEM), _LONGEST_STEM)]

    @cached_property
    def has_forms(self) -> bool:
        return len(self.word) >= _SHORTEST_STEM and not self.is_unspaced and not re.search(r"\d", self.word)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches each form in a folded text. It starts with plain text, which `re` finds quickly."""
        stem = re.escape(self.stem)
        if self.is_unspaced:
            return re.compile(" *".join(self.word))  # a line may break anywhere
        if not self.has_forms:
            return re.compile(rf"{stem}(?<![{_IN_WORD}]{stem})s?(?![{_IN_WORD}])")
        return re.compile(rf"{stem}(?<![{_IN_WORD}]{stem})[{_IN_WORD}]*")


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[Term]
    language: str  # empty if it is too short to tell


def parse_question(text: str) -> Question:
    """Nothing in a question is an operator."""
    if len(text) > MAX_QUESTION:
        raise UsageError(f"a question can have {MAX_QUESTION:,} characters, and this one has {len(text):,}.")
    text = text.encode(errors="replace").decode()
    words = list(dict.fromkeys(_words(fold(text))))
    language, left_out = function_words(words)
    if not language and can_detect():
        language = next(iter(detect(text).shares), "")
    telling = [word for word in words if word not in left_out] or words
    return Question(text, list(map(Term, telling[:_MOST_TERMS])), language)


def _words(folded: str) -> Iterator[str]:
    """Where a script has no spaces, pairs of neighbours stand for words. A Han character is one too."""
    for number, piece in enumerate(_UNSPACED_RUN.split(folded)):
        words = _WORD.findall(piece)
        if number % 2 == 0 or len(words) == 1:
            yield from words
        else:
            yield from map("".join, pairwise(words))
            yield from filter(_HAN.match, words)

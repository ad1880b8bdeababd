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

_WORD = regex.compile(rf"[a-z]\+\+|[cfj]#|{WORD}")
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_HAN = regex.compile(r"\p{Han}")
# The letters of the scripts that have spaces, with their vowel signs.
_LETTER = "[a-z\u00df-\u00f6\u00f8-\u02af\u0370-\u060b\u0620-\u0963\u0966-\u0dff\u10a0-\u10ff]"
_DIGIT = "[0-9]"
_GROUP_SIGN = re.compile(r"(?<=\d)[,.](?=\d{3}(?!\d))|\.00$")
_THOUSANDS = re.compile(r"(?<=\d)(?=(?:\d{3})+(?!\d))")
_MOST_TERMS = 100  # a server limits a query's clauses
_SHORTEST_STEM, _LONGEST_STEM, _ENDING = 4, 7, 2


@dataclass(frozen=True)
class Term:
    """A folded word, or one or two characters of a script without spaces."""

    word: str
    is_german: bool = False  # whether the index takes ü and ue for the same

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
        return (
            len(self.word) >= _SHORTEST_STEM and not self.is_unspaced and not re.search(r"[\d+#]", self.word)
        )

    @cached_property
    def needle(self) -> str:
        """What a text must hold for `pattern` to match, which is quicker to test."""
        return (
            self.stem[0] if self.is_german or self.is_unspaced or re.search(r"\d", self.stem) else self.stem
        )

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches each form in a folded text. It starts with plain text, which `re` finds quickly."""
        if self.is_unspaced:
            return re.compile(" *".join(self.word))  # a line may break anywhere
        before, after = (_DIGIT if one.isdigit() else _LETTER for one in (self.stem[0], self.stem[-1]))
        written = _THOUSANDS.sub("[,.' ]?", re.escape(_GROUP_SIGN.sub("", self.stem)))
        if self.is_german:
            written = re.sub("([aou])e?", r"\1e?", written)
        start = f"{written[0]}(?<!{before}.){written[1:]}"
        return re.compile(f"{start}{_LETTER}*" if self.has_forms else f"{start}s?(?!{after})")


@dataclass(frozen=True)
class Question:
    text: str
    terms: list[Term]
    language: str  # empty if it is too short to tell


def parse_question(text: str, *, is_german: bool = False) -> Question:
    """Nothing in a question is an operator."""
    if len(text) > MAX_QUESTION:
        raise UsageError(f"a question can have {MAX_QUESTION:,} characters, and this one has {len(text):,}.")
    text = text.encode(errors="replace").decode()
    words = list(dict.fromkeys(_words(fold(text))))
    language, left_out = function_words(words)
    if not language and can_detect():
        language = next(iter(detect(text).shares), "")
    capitals = [] if text.isupper() else fold(" ".join(re.findall(r"\b[A-Z]{2,}\b", text))).split()  # US, IT
    telling = [word for word in words if word not in left_out or word in capitals] or words
    return Question(text, [Term(word, is_german) for word in telling[:_MOST_TERMS]], language)


def _words(folded: str) -> Iterator[str]:
    """Where a script has no spaces, pairs of neighbours stand for words. A Han character is one too."""
    for number, piece in enumerate(_UNSPACED_RUN.split(folded)):
        words = _WORD.findall(piece)
        if number % 2 == 0 or len(words) == 1:
            yield from words
        else:
            yield from map("".join, pairwise(words))
            yield from filter(_HAN.match, words)

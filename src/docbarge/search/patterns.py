"""Wildcards and regular expressions.

The server matches a pattern against one indexed word at a time, and a word is a run of letters or of digits.
So a pattern such as `inv[0-9]+` covers several words. For that kind, the server only finds the texts that
have each of the words, and the pattern is matched here.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import groupby

import regex

from docbarge.errors import UsageError
from docbarge.text import UNSPACED

MAX_LENGTH = 200
MAX_REPEAT = 100
MAX_SECONDS = 5  # for one text
_MAX_ON_SERVER = 900  # characters; the server takes a regular expression of 1,000

_LETTER = rf"(?![{UNSPACED}])[\p{{L}}\p{{M}}]"
_WORD_EDGE = rf"(?!(?<={_LETTER}){_LETTER}|(?<=\d)\d)"
_is_at_word_edge = regex.compile(_WORD_EDGE).match
_is_unspaced = re.compile(f"[{UNSPACED}]").match
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_TOKEN = re.compile(
    r"""(?P<open>\((?:\?:)?)
      | (?P<repeat>[*+?]|\{(?P<least>\d+)(?P<comma>,)?(?P<most>\d+)?\})\??
      | \[(?P<negated>\^)?(?P<members>(?:[^\]\\]|\\.)+)\]
      | \\.|.""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(r"\\[A-Za-z]|\\?(.)(?:-\\?(.))?", re.DOTALL)

Span = tuple[int, int]


class BadPattern(ValueError):
    """The text is no regular expression, or uses syntax that docbarge lacks."""


class _Kind(Enum):
    LETTER = auto()
    DIGIT = auto()
    UNSPACED = auto()  # a character that is a word by itself
    GAP = auto()
    WILD = auto()  # a wildcard, which stays inside a word unless the rest of the pattern leaves it
    UNKNOWN = auto()


@dataclass(frozen=True)
class _Item:
    """A character, a class or a group, with its repetition."""

    here: str  # for the regex package
    on_server: str  # for Lucene; valid if the item is all letters or all digits
    kinds: frozenset[_Kind]
    may_be_empty: bool = False


@dataclass(frozen=True)
class Pattern:
    expression: str
    word: str  # in Lucene's syntax; empty if the pattern may cover several words
    # A text that matches has all the words of one of these lists. Each is in Lucene's syntax.
    needs: tuple[tuple[str, ...], ...]

    def spans(self, text: str) -> Iterator[Span]:
        """Yields the matches that start and end where words do, whatever their case and accents."""
        search, folded, position = regex.compile(self.expression).search, _fold(text), 0
        try:
            while position < len(folded) and (found := search(folded, position, timeout=MAX_SECONDS)):
                if is_whole := found[0] and _is_at_word_edge(folded, found.start()):
                    yield found.span()
                position = found.end() if is_whole else found.start() + 1
        except TimeoutError:
            raise UsageError(f"a pattern took over {MAX_SECONDS} s on one text. Make it simpler.") from None


def from_wildcards(text: str) -> Pattern:
    """`*` stands for any characters and `?` for one. As in a phrase, any punctuation matches any other."""
    _check_length(text)
    items = []
    for piece in re.findall(r"\*+|[^\w*?]+|.", _fold(text)):
        if piece[0] in "*?":
            repeat = "*" if piece[0] == "*" else ""
            items.append(_Item(rf"\S{repeat}", f".{repeat}", frozenset([_Kind.WILD]), bool(repeat)))
        elif _kind_of(piece[0]) is _Kind.GAP:
            items.append(_Item(r"[\W_]{1,4}", "", frozenset([_Kind.GAP])))
        else:
            items += map(_one_of, piece)
    # One question mark at the end may only be the end of a question.
    if re.search(r"[^?]\?\Z", text):
        items[-1] = _repeated(items[-1], 0, 1)
    return _pattern([items])


def from_regex(text: str) -> Pattern:
    _check_length(text)
    groups: list[list[list[_Item]]] = [[[]]]  # for each open group, its alternatives
    for token in _TOKEN.finditer(text):
        items = groups[-1][-1]
        if token["open"]:
            groups.append([[]])
        elif token[0] == "|":
            groups[-1].append([])
        elif token[0] == ")" and len(groups) > 1:
            group = _group(groups.pop())
            groups[-1][-1].append(group)
        elif token["repeat"] and items:
            items[-1] = _repeated(items[-1], *_counts(token))
        elif token["members"]:
            items.append(_class(token["members"], negated=bool(token["negated"])))
        elif token[0] not in ("^", "$", r"\b"):  # a match starts and ends with a word anyway
            items.append(_single(token[0]))
    if len(groups) > 1:
        raise BadPattern("a bracket is not closed")
    return _pattern(groups[0])


def _check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise UsageError(f"a pattern takes at most {MAX_LENGTH} characters.")


def _pattern(alternatives: list[list[_Item]]) -> Pattern:
    whole = _group(alternatives)
    is_word = whole.kinds - {_Kind.WILD} in ({_Kind.LETTER}, {_Kind.DIGIT}, set())
    return Pattern(
        whole.here + _WORD_EDGE,
        whole.on_server if is_word and len(whole.on_server) <= _MAX_ON_SERVER else "",
        tuple(tuple(word for word in _words(one) if len(word) <= _MAX_ON_SERVER) for one in alternatives),
    )


def _words(items: Sequence[_Item]) -> Iterator[str]:
    """Yields a pattern for each word that a match of these items must have."""
    end = 0
    for kinds, run in ((kinds, list(run)) for kinds, run in groupby(items, lambda item: item.kinds)):
        start, end = end, end + len(run)
        if kinds == {_Kind.UNSPACED}:
            yield from (f"{item.on_server}.*" for item in run if len(item.here) == 1)
        elif kinds in ({_Kind.LETTER}, {_Kind.DIGIT}) and not all(item.may_be_empty for item in run):
            before, after = (_may_go_on(kinds, side) for side in (items[:start][::-1], items[end:]))
            word = "".join(item.on_server for item in run)
            yield (".*" if before else "") + word + (".*" if after else "[+#]*")  # as in C++


def _may_go_on(kinds: frozenset[_Kind], beside: Iterable[_Item]) -> bool:
    for item in beside:
        if item.kinds & (kinds | {_Kind.WILD, _Kind.UNKNOWN}):
            return True
        if not item.may_be_empty:
            break
    return False


def _group(alternatives: list[list[_Item]]) -> _Item:
    return _Item(
        f"(?:{'|'.join(''.join(item.here for item in one) for one in alternatives)})",
        f"({'|'.join(''.join(item.on_server for item in one) or '()' for one in alternatives)})",
        frozenset(kind for one in alternatives for item in one for kind in item.kinds),
        any(all(item.may_be_empty for item in one) for one in alternatives),
    )


def _counts(token: re.Match[str]) -> tuple[int, int | None]:
    if not token["least"]:
        return int(token["repeat"] == "+"), 1 if token["repeat"] == "?" else None
    least = int(token["least"])
    most = int(token["most"]) if token["most"] else None if token["comma"] else least
    if max(least, most or 0) > MAX_REPEAT:
        raise UsageError(f"a pattern repeats a part at most {MAX_REPEAT} times.")
    if most is not None and most < least:
        raise BadPattern(f"{token[0]} counts backwards")
    return least, most


def _repeated(item: _Item, least: int, most: int | None) -> _Item:
    if item.here == "." and most is None:  # or else it would run to the end of the text
        item = _Item(r"\S", ".", item.kinds if least else frozenset([_Kind.WILD]))
    counts = f"{{{least},{'' if most is None else most}}}"
    return _Item(
        f"(?:{item.here}){counts}", f"({item.on_server}){counts}", item.kinds, item.may_be_empty or not least
    )


def _single(token: str) -> _Item:
    if token == ".":
        return _Item(".", ".", frozenset([_Kind.UNKNOWN]))
    if token == " ":  # a line break is two spaces
        return _Item(" +", "", frozenset([_Kind.GAP]))
    if token in ("*", "+", "?", ")", "[", "\\"):
        raise BadPattern(f"{token} is out of place")
    return _class(token, negated=False) if len(token) > 1 else _one_of(_fold(token))


def _class(members: str, *, negated: bool) -> _Item:
    characters, others = set[str](), ""
    for member in _MEMBER.finditer(members):
        if member[0] == r"\d":
            characters.update("0123456789")
        elif member[0] == r"\s":
            characters.add(" ")
        elif member[0] in (r"\w", r"\W", r"\D", r"\S"):
            others += member[0]
        elif not member[1] or (member[0].startswith("\\") and member[1].isalnum()):
            raise BadPattern(f"{member[0]} is not supported")
        elif not (codes := range(ord(member[1]), ord(member[2] or member[1]) + 1)):
            raise BadPattern(f"{member[0]} runs backwards")
        else:
            characters.update(_fold("".join(map(chr, codes[:0x10000]))))
    if negated or others:
        listed = "".join(map(regex.escape, sorted(characters)))
        return _Item(f"[{'^' if negated else ''}{others}{listed}]", "", frozenset([_Kind.UNKNOWN]))
    return _single(" ") if characters == {" "} else _one_of(sorted(characters))


def _one_of(characters: Sequence[str]) -> _Item:
    kinds, listed = frozenset(map(_kind_of, characters)), "".join(characters)
    if len(listed) == 1:  # the server may fold a letter into two, as it does with ß
        return _Item(regex.escape(listed), listed if listed.isascii() else f"({listed})", kinds)
    return _Item(f"[{regex.escape(listed)}]", f"[{listed}]", kinds)


def _kind_of(character: str) -> _Kind:
    category = unicodedata.category(character)
    if category == "Nd":
        return _Kind.DIGIT
    if category[0] == "L":
        return _Kind.UNSPACED if _is_unspaced(character) else _Kind.LETTER
    if category[0] == "M":
        return _Kind.UNKNOWN if _is_unspaced(character) else _Kind.LETTER
    return _Kind.GAP


def _fold(text: str) -> str:
    """Returns a text of the same length, in lower case and without accents."""
    return _NOT_ASCII.sub(lambda run: "".join(map(_fold_character, run[0])), text).lower()


@cache
def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    base, *marks = list(unicodedata.normalize("NFKD", character))
    # Cyrillic's short i is a letter of its own. The marks of Hangul and kana are no accents.
    is_accented = character not in "йЙ" and all("\u0300" <= mark <= "\u036f" for mark in marks)
    plain = (base if is_accented and base.isalpha() else character).lower()
    return "σ" if plain == "ς" else plain[0]

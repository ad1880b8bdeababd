"""Folds case, accents and letter variants as the index does, for the patterns that the server does not fold.

A test compares this with the server's analysis, letter by letter.
"""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection
from functools import cache

# This edition of Unicode is the same in every Python, so every machine makes the same index.
from unicodedata import ucd_3_2_0 as unicode

# Combining accents (as in macOS file names), and Hebrew and Arabic vowel marks.
_IGNORED_MARKS = [*range(0x300, 0x370), *range(0x591, 0x5C5), *range(0x64B, 0x6EE)]
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_JOINED_ARABIC = [*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEFD)]
_GREEK_VARIANTS = "\u00b5ϐϑϕϖϰϱϵ"  # the micro sign, and the shapes that TeX gives some letters
_OLD_GREEK = range(0x1F00, 0x2000)  # Greek's filter removes only modern accents
# `asciifolding` makes capitals of these, after the text has been lowered.
_SMALL_CAPITALS = dict(zip("ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢǤǥǦǧ", "abcdefghijklmnoprstuvwyzgggg", strict=True))

_ARABIC = {
    **dict.fromkeys("آأإ", "ا"),
    **dict.fromkeys("ىیے", "ي"),
    **dict.fromkeys("ةۀہ", "ه"),
    "ک": "ك",
    "ـ": "",
}
# The zero of each other script's digits.
_ZEROS = (
    "\u0660\u06f0\u07c0\u0966\u09e6\u0a66\u0ae6\u0b66\u0be6\u0c66"
    "\u0ce6\u0d66\u0e50\u0ed0\u0f20\u1040\u17e0\u1810\uff10"
)


def plain_spellings() -> dict[str, str]:
    """Returns the replacements that no token filter makes, or makes cheaply."""
    marks = [mark for mark in map(chr, _IGNORED_MARKS) if unicode.category(mark) == "Mn"]
    joined = [form for form in map(chr, _JOINED_ARABIC) if unicode.decomposition(form)]
    greek = [letter for letter in map(chr, _OLD_GREEK) if unicode.category(letter)[0] == "L"]
    digits = [one for zero in map(ord, _ZEROS) for one in map(chr, range(zero, zero + 10))]
    single = {**dict.fromkeys([*marks, *_INVISIBLE], ""), **_ARABIC}
    return {
        **single,
        **{digit: str(int(digit)) for digit in digits},
        **{chr(0xFF10 + n) + wide: f"{n}{sign}" for n in range(10) for wide, sign in ("，,", "．.", "：:")},
        **_SMALL_CAPITALS,
        **{letter: unicode.normalize("NFD", letter)[0] for letter in greek},
        **{
            form: unicode.normalize("NFKC", form).translate(str.maketrans(single))
            for form in [*joined, *_GREEK_VARIANTS]
        },
        "ё": "е",
        "Ё": "Е",
        "и\u0306": "й",
        "И\u0306": "Й",
    }


_PLAIN = plain_spellings()
_VARIANTS = dict(zip("ßæœþðıĸŋəǝɛɔʉς", "ss ae oe th d i q n a e e o u σ".split(), strict=True))
_LATIN = re.compile(r"LATIN SMALL LETTER ([A-Z]) WITH .*")
_WITH_ACCENTS = ("LATIN", "GREEK", "FULLWIDTH", "HALFWIDTH KATAKANA LETTER")
_ASCII = bytes(range(128))
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NOT_ASCII_OR_SIGN = re.compile(r"[^\0-\x7f]|[.,']")


def fold(text: str) -> str:
    """It works on bytes, and looks at each distinct character once, so that long texts are quick."""
    data = text.encode(errors="surrogatepass").lower()
    for character in set(data.translate(None, _ASCII).decode(errors="surrogatepass")):
        if (folded := _fold_character(character).lower()) != character:
            data = data.replace(character.encode(), folded.encode())
    return data.decode(errors="surrogatepass")


def may_fold_further(folded: str) -> bool:
    """Whether the server may fold this more. It does so with some phonetic and medieval letters."""
    return any(not one.isascii() and unicodedata.name(one, "").startswith("LATIN") for one in folded)


class FoldedText:
    """A folded text, and the way back from its positions. They differ after `ß`, which becomes `ss`."""

    def __init__(self, original: str, dropped: Collection[int] = ()) -> None:
        """`dropped` has the positions of signs to leave out."""
        self._ends, self._shifts, self._dropped = [0], [0], dropped
        self.text = (_NOT_ASCII_OR_SIGN if dropped else _NOT_ASCII).sub(self._fold, original).lower()

    def original_position(self, position: int) -> int:
        return position - self._shifts[bisect_right(self._ends, position) - 1]

    def _fold(self, found: re.Match[str]) -> str:
        folded = "" if found.start() in self._dropped else _fold_character(found[0])
        if len(folded) != 1:
            self._shifts.append(self._shifts[-1] + len(folded) - 1)
            self._ends.append(found.end() + self._shifts[-1])
        return folded


@cache
def _fold_character(character: str) -> str:
    if character.isdecimal():
        return str(int(character))
    return "".join(map(_fold_letter, _PLAIN.get(character, character)))


def _fold_letter(letter: str) -> str:
    letter = letter.lower()[0]
    name = unicodedata.name(letter, "")
    plain = unicodedata.normalize("NFKD", letter)
    if plain != letter and letter.isalpha() and name.startswith(_WITH_ACCENTS):
        return "".join(_fold_letter(one) for one in plain if unicodedata.category(one) in ("Ll", "Lu", "Lo"))
    return latin[1].lower() if (latin := _LATIN.fullmatch(name)) else _VARIANTS.get(letter, letter)

"""How the server splits text into words, and which spellings it treats as the same word.

Every part named here is built into Elasticsearch and OpenSearch. `SandboxPlugin.java` adds each to the
sandbox.
"""

import re
from collections import defaultdict
from itertools import groupby
from typing import Any

# This edition of Unicode is the same in every Python, so every machine makes the same index.
from unicodedata import ucd_3_2_0 as unicode

from docbarge.query.folding import plain_spellings
from docbarge.text import EMOJI, UNSPACED

LANGUAGES = """
    none arabic armenian basque catalan danish dutch english estonian finnish french german hungarian
    irish italian lithuanian norwegian portuguese romanian russian serbian spanish swedish turkish
""".split()

WORDS = "words"
NAME_PARTS = "name_parts"  # like WORDS, but it also splits AnnualReport in two

# Blocks in which the characters that Unicode added later are letters.
_ALPHABETS = "\u0100-\u1fff\u2c00-\u2dff\ua000-\uabff"
_RARE_ALPHABETS = "\U00010000-\U0001bfff\U0001d400-\U0001d7ff\U0001e000-\U0001efff"
_RARE_HAN = "\U00020000-\U0003ffff"
_VOICING_MARKS = "\uff9e\uff9f"  # of half-width katakana
_APOSTROPHE = "\u02bc"  # which Unicode counts as a letter
_BEFORE_SHARP = "CFJcfj\uff23\uff26\uff2a\uff43\uff46\uff4a"
_CHANGE_OF_CASE = r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})"


def analysis(language: str) -> dict[str, Any]:
    """Returns an index's `analysis` setting."""
    definitions: dict[str, Any] = {
        # Lucene refuses a document with a term over 32,766 bytes.
        "shorten": {"type": "truncate", "length": 255},
        # Greek's filter lowers every script, and also removes Greek accents.
        "lower_case": {"type": "lowercase", "language": "greek"},
    }
    filters = [*definitions, "cjk_width", "decimal_digit", "arabic_normalization", "persian_normalization"]
    if language == "none":
        filters.append("asciifolding")
    else:
        definitions["also_unaccented"] = {"type": "asciifolding", "preserve_original": True}
        definitions["stem"] = {"type": "snowball", "language": language.title()}
        filters += ["german_normalization"] if language == "german" else []
        # A stemmer needs a word's accents, but people also type without them, so both forms are stemmed.
        # The whole word is kept too, or a prefix that is longer than the stem would not find it.
        filters += ["also_unaccented", "keyword_repeat", "stem", "asciifolding", "remove_duplicates"]
    rules = [f"{_escaped(written)}=>{_escaped(plain)}" for written, plain in plain_spellings().items()]
    words = {"type": "custom", "char_filter": ["plain"], "tokenizer": "words", "filter": filters}
    return {
        "char_filter": {
            "plain": {"type": "mapping", "mappings": rules},
            "split_case": {"type": "pattern_replace", "pattern": _CHANGE_OF_CASE, "replacement": " "},
        },
        # This tokenizer is as fast as `standard`. Java's regular expressions take three to seven times as
        # long.
        "tokenizer": {"words": {"type": "simple_pattern", "pattern": _word_pattern()}},
        "filter": definitions,
        "analyzer": {WORDS: words, NAME_PARTS: words | {"char_filter": ["plain", "split_case"]}},
    }


def _word_pattern() -> str:
    """Returns the pattern of a word, in Lucene's syntax. The longest alternative wins.

    No two alternatives may start with the same character. Elasticsearch 9.3 and OpenSearch before 3.5 refuse
    a pattern that is not deterministic.
    """
    ranges: dict[str, str] = defaultdict(str)
    for kind, characters in groupby(map(chr, range(0x10000)), _kind_of):
        first, *rest = characters
        ranges[kind] += f"{first}-{rest[-1]}" if rest else first
    letter = f"[{ranges['letter']}{_RARE_ALPHABETS}]"
    any_letter = f"[{ranges['latin']}{_BEFORE_SHARP}{letter[1:]}"
    tail = f"{any_letter}+|[+\uff0b][+\uff0b]"  # C++ is a word
    return "|".join(
        [
            f"[{ranges['latin']}]({tail})?",
            f"[{_BEFORE_SHARP}]({tail}|[\\#\uff03])?",  # and so are C#, F# and J#
            f"{letter}{any_letter}*",
            f"[{ranges['digit']}]+",
            f"[{ranges['numeral']}]+",  # such as a raised digit, which is no part of the number before it
            # Here each character is a word, so a query's word is a phrase. That needs no dictionary, and
            # finds it inside a compound, before a particle and across a line break.
            f"[{ranges['unspaced']}{_RARE_HAN}][{ranges['unspaced mark']}]*",
            f"[{EMOJI}]",
        ]
    )


_is_latin = re.compile("[a-zA-Z\uff21-\uff3a\uff41-\uff5a]").match
_is_unspaced = re.compile(f"[{UNSPACED}]").match
_is_in_alphabet = re.compile(f"[{_ALPHABETS}]").match
_is_symbol = re.compile(f"[{EMOJI}{_APOSTROPHE}\u20d0-\u20ff\ufe00-\ufe0f]").match


def _kind_of(character: str) -> str:
    category = unicode.category(character)
    if category == "Nd":
        return "digit"
    if character in _BEFORE_SHARP:
        return "before sharp"
    if category[0] in "PSZ" or _is_symbol(character):
        return "separator"
    if _is_unspaced(character):
        return "unspaced mark" if category[0] == "M" or character in _VOICING_MARKS else "unspaced"
    if category[0] in "LM" or (category == "Cn" and _is_in_alphabet(character)):
        return "latin" if _is_latin(character) else "letter"
    return "numeral" if category[0] == "N" else "separator"


def _escaped(text: str) -> str:
    return "".join(one if one.isalpha() else f"\\u{ord(one):04x}" for one in text)

"""The analyzers of an index. `query/words.py` says what a word is, and `query/folding.py` lists spellings.

Every part named here is built into Elasticsearch and OpenSearch. `SandboxPlugin.java` adds each to the
sandbox.
"""

from typing import Any

from docbarge.query.folding import plain_spellings
from docbarge.query.words import tokenizer_pattern

LANGUAGES = """
    none arabic armenian basque catalan danish dutch english estonian finnish french german hungarian
    irish italian lithuanian norwegian portuguese romanian russian serbian spanish swedish turkish
""".split()

WORDS = "words"
NAME_PARTS = "name_parts"  # like WORDS, but it also splits AnnualReport in two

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
        "tokenizer": {"words": {"type": "simple_pattern", "pattern": tokenizer_pattern()}},
        "filter": definitions,
        "analyzer": {WORDS: words, NAME_PARTS: words | {"char_filter": ["plain", "split_case"]}},
    }


def _escaped(text: str) -> str:
    return "".join(one if one.isalpha() else f"\\u{ord(one):04x}" for one in text)

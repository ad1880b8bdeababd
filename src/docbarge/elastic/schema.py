"""The fixed mapping, and the settings of a new index."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from docbarge.fields import FIELDS, FieldType

if TYPE_CHECKING:
    from docbarge.elastic.dialect import Dialect

LANGUAGES = """
    none arabic armenian basque catalan danish dutch english estonian finnish french german hungarian
    irish italian lithuanian norwegian portuguese romanian russian serbian spanish swedish turkish
""".split()
SHARD_BYTES = 30 << 30

_PLAIN_SPELLING = {
    # These become spaces, or the tokenizer would not split report_2019, notes.docx and Python's.
    **dict.fromkeys("_.:'’", " "),
    # These are removed: combining accents (as in macOS file names), Hebrew and Arabic vowel marks, the Arabic
    # tatweel, and soft hyphens.
    **dict.fromkeys(
        map(chr, (*range(0x300, 0x330), *range(0x5B0, 0x5BE), *range(0x64B, 0x653), 0x640, 0xAD)), ""
    ),
    # Greek and Cyrillic letters are folded here, because asciifolding handles only Latin ones.
    **dict(zip("άέήίόύώϊϋΐΰςΆΈΉΊΌΎΏΪΫёЁ", "αεηιουωιυιυσΑΕΗΙΟΥΩΙΥеЕ", strict=True)),
    "и\u0306": "й",
    "И\u0306": "Й",
}

# Lucene refuses a document with a term over 32,766 bytes, and a character takes up to four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_WORDS = {"type": "text", "analyzer": "words"}
_DATE = {"type": "date", "format": "strict_date_optional_time", "ignore_malformed": True}
_STORED = {"index": False, "doc_values": False}

_MAPPINGS: dict[FieldType, dict[str, Any]] = {
    FieldType.WORDS: _WORDS,
    FieldType.LONG_TEXT: _WORDS | {"index_options": "offsets"},
    FieldType.EXACT: _KEYWORD,
    FieldType.WORDS_AND_EXACT: _WORDS | {"fields": {"keyword": _KEYWORD}},
    FieldType.EXACT_AND_WORDS: _KEYWORD | {"fields": {"words": _WORDS}},
    FieldType.DATE: _DATE,
    FieldType.INTEGER: {"type": "integer"},
    FieldType.LONG: {"type": "long"},
    FieldType.STORED_TEXT: {"type": "keyword"} | _STORED,
    FieldType.STORED_INTEGER: {"type": "integer"} | _STORED,
    FieldType.OWN_FIELDS: {"type": "object", "dynamic": True},
}


def mapping(dialect: "Dialect") -> dict[str, Any]:
    by_type = _MAPPINGS | {FieldType.KEY_VALUES: {"type": dialect.key_value_type}}
    own_fields = {"path_match": "fields.*", "mapping": by_type[FieldType.WORDS_AND_EXACT]}
    return {
        "dynamic": False,
        "date_detection": False,
        "dynamic_templates": [{"own": own_fields}],
        "properties": {field.name: by_type[field.type] for field in FIELDS},
    }


@dataclass(frozen=True)
class IndexLayout:
    """The settings that are fixed when an index is created.

    None means docbarge's default for a new index, and the current value for an existing one.
    """

    language: str | None = None
    shards: int | None = None
    replicas: int | None = None


def shards_for(text_bytes: int) -> int:
    return 1 + text_bytes // SHARD_BYTES


def index_settings(layout: IndexLayout, text_bytes: int) -> dict[str, Any]:
    replicas = (
        {"auto_expand_replicas": "0-1"}
        if layout.replicas is None
        else {"number_of_replicas": layout.replicas}
    )
    return {
        "number_of_shards": layout.shards or shards_for(text_bytes),
        **replicas,
        "refresh_interval": "10s",
        "analysis": _analysis(layout.language or "none"),
    }


def _analysis(language: str) -> dict[str, Any]:
    stemmer = {} if language == "none" else {"stem": {"type": "snowball", "language": language.title()}}
    rules = [f"{_escaped(written)} => {_escaped(plain)}" for written, plain in _PLAIN_SPELLING.items()]
    # Folding comes before stemming, so that a word typed without its accents has the same stem.
    filters = ["lowercase", "asciifolding", *stemmer]
    return {
        "char_filter": {"plain": {"type": "mapping", "mappings": rules}},
        "filter": stemmer,
        "analyzer": {
            "words": {"type": "custom", "char_filter": ["plain"], "tokenizer": "standard", "filter": filters}
        },
    }


def _escaped(text: str) -> str:
    return "".join(f"\\u{ord(character):04x}" for character in text)

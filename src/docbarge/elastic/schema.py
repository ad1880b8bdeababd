"""The fixed mapping, and the settings of a new index."""

from dataclasses import dataclass
from typing import Any

LANGUAGES = (
    *("none", "arabic", "armenian", "basque", "catalan", "danish", "dutch", "english", "estonian", "finnish"),
    *("french", "german", "hungarian", "irish", "italian", "lithuanian", "norwegian", "portuguese"),
    *("romanian", "russian", "serbian", "spanish", "swedish", "turkish"),
)
SHARD_BYTES = 30 << 30

_PLAIN_SPELLING = {
    # The tokenizer would keep report_2019, notes.docx and Python's whole.
    **dict.fromkeys("_.:'’", " "),
    # Accents that stand alone, as in file names from macOS; Hebrew and Arabic vowel marks; soft hyphens.
    **dict.fromkeys(
        map(chr, (*range(0x300, 0x330), *range(0x5B0, 0x5BE), *range(0x64B, 0x653), 0x640, 0xAD)), ""
    ),
    # asciifolding knows Latin letters only.
    **dict(zip("άέήίόύώϊϋΐΰςΆΈΉΊΌΎΏΪΫёЁ", "αεηιουωιυιυσΑΕΗΙΟΥΩΙΥеЕ", strict=True)),
    "и\u0306": "й",
    "И\u0306": "Й",
}

# Lucene refuses a document with a term over 32,766 bytes, and a character takes up to four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_WORDS = {"type": "text", "analyzer": "words"}
_DATE = {"type": "date", "format": "strict_date_optional_time", "ignore_malformed": True}
_STORED = {"index": False, "doc_values": False}

PROPERTIES: dict[str, Any] = {
    "id": _KEYWORD,
    "path": _KEYWORD | {"fields": {"words": _WORDS}},
    "exact_path": {"type": "keyword"} | _STORED,
    "title": _WORDS,
    "text": _WORDS | {"index_options": "offsets"},
    "name": _WORDS | {"fields": {"keyword": _KEYWORD}},
    "root": _KEYWORD,
    "folders": _KEYWORD,
    "type": _KEYWORD,
    "size": {"type": "long"},
    "modified": _DATE,
    "created": _DATE,
    "date": _DATE,
    "author": _WORDS,
    "description": _WORDS,
    "keywords": _WORDS,
    "headings": _WORDS,
    "characters": {"type": "integer"},
    "pages": {"type": "integer"},
    "page_starts": {"type": "integer"} | _STORED,
    "checksum": _KEYWORD,
    "container": _KEYWORD,
    "outer": {"type": "keyword"} | _STORED,
    "status": _KEYWORD,
    "error": _WORDS,
    "fingerprint": _KEYWORD,
    "meta": {"type": "flattened"},
    "fields": {"type": "object", "dynamic": True},
}
MAPPING: dict[str, Any] = {
    "dynamic": False,
    "date_detection": False,
    "dynamic_templates": [
        {"own": {"path_match": "fields.*", "mapping": _WORDS | {"fields": {"keyword": _KEYWORD}}}}
    ],
    "properties": PROPERTIES,
}


@dataclass(frozen=True)
class IndexLayout:
    """What is fixed when an index is made. None leaves the choice to docbarge, or to the existing index."""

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

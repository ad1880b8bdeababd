"""The fixed mapping, and the settings of a new index."""

from dataclasses import dataclass
from typing import Any

LANGUAGES = (
    *("none", "arabic", "armenian", "basque", "catalan", "danish", "dutch", "english", "estonian", "finnish"),
    *("french", "german", "hungarian", "irish", "italian", "lithuanian", "norwegian", "portuguese"),
    *("romanian", "russian", "serbian", "spanish", "swedish", "turkish"),
)
SHARD_BYTES = 30 << 30

# Lucene refuses a document with a term over 32,766 bytes, and a character takes up to four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_WORDS = {"type": "text", "analyzer": "words"}
_NAMES = {"type": "text", "analyzer": "names"}
_DATE = {"type": "date", "format": "strict_date_optional_time", "ignore_malformed": True}
_STORED = {"index": False, "doc_values": False}

PROPERTIES: dict[str, Any] = {
    "id": _KEYWORD,
    "path": _KEYWORD | {"fields": {"words": _NAMES}},
    "exact_path": {"type": "keyword"} | _STORED,
    "title": _NAMES,
    "text": _WORDS | {"index_options": "offsets"},
    "name": _NAMES | {"fields": {"keyword": _KEYWORD}},
    "root": _KEYWORD,
    "folders": _KEYWORD,
    "type": _KEYWORD,
    "size": {"type": "long"},
    "modified": _DATE,
    "created": _DATE,
    "author": _WORDS,
    "description": _WORDS,
    "keywords": _WORDS,
    "headings": _WORDS,
    "pages": {"type": "integer"},
    "page_starts": {"type": "integer"} | _STORED,
    "checksum": _KEYWORD,
    "container": _KEYWORD,
    "status": _KEYWORD,
    "error": _WORDS,
    "fingerprint": _KEYWORD,
    "meta": {"type": "flattened"},
    "fields": {"type": "object"},
}


@dataclass(frozen=True)
class Layout:
    """What is fixed when an index is made. None leaves the choice to docbarge, or to the existing index."""

    language: str | None = None
    shards: int | None = None
    replicas: int | None = None


def index_settings(layout: Layout, text_bytes: int) -> dict[str, Any]:
    replicas = (
        {"auto_expand_replicas": "0-1"}
        if layout.replicas is None
        else {"number_of_replicas": layout.replicas}
    )
    return {
        "number_of_shards": layout.shards or 1 + text_bytes // SHARD_BYTES,
        **replicas,
        "refresh_interval": "10s",
        "analysis": _analysis(layout.language or "none"),
    }


def _analysis(language: str) -> dict[str, Any]:
    stemmer = {} if language == "none" else {"stem": {"type": "snowball", "language": language.title()}}
    # Folding comes before stemming, so that a word typed without its accents has the same stem.
    words = {"type": "custom", "tokenizer": "standard", "filter": ["lowercase", "asciifolding", *stemmer]}
    return {
        "filter": stemmer,
        "char_filter": {
            # The tokenizer would keep report_2019 and notes.docx whole.
            "separators": {"type": "pattern_replace", "pattern": "[_.,:;]", "replacement": " "},
            # macOS writes an accent in a file name as a character of its own.
            "accents": {
                "type": "pattern_replace",
                "pattern": r"(?<=[A-Za-z])[\u0300-\u036f]+",
                "replacement": "",
            },
        },
        "analyzer": {"words": words, "names": words | {"char_filter": ["separators", "accents"]}},
    }

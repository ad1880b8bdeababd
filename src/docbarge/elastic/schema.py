"""The fixed mapping, and the settings of a new index."""

from dataclasses import dataclass
from typing import Any

from docbarge.elastic.analysis import NAME_PARTS, WORDS, analysis, analyzers_of
from docbarge.model.fields import FIELDS, FieldType
from docbarge.model.vectors import PACKED, UNPACKED

# An index with an earlier version of the mapping and the analysis is rebuilt by the next run that loads it.
SCHEMA_VERSION = 7
SHARD_BYTES = 30 << 30

# Lucene refuses a document with a term over 32,766 bytes, and a character takes up to four.
_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_WORDS = {"type": "text", **analyzers_of(WORDS)}
_DATE = {"type": "date", "format": "strict_date_optional_time", "ignore_malformed": True}
_STORED = {"index": False, "doc_values": False}

_MAPPINGS: dict[FieldType, dict[str, Any]] = {
    FieldType.WORDS: _WORDS,
    FieldType.LONG_TEXT: _WORDS | {"index_options": "offsets"},
    FieldType.PARTS: {"type": "text", **analyzers_of(NAME_PARTS)},
    FieldType.EXACT: _KEYWORD,
    FieldType.WORDS_AND_EXACT: _WORDS | {"fields": {"keyword": _KEYWORD}},
    FieldType.EXACT_AND_WORDS: _KEYWORD | {"fields": {"words": _WORDS}},
    FieldType.DATE: _DATE,
    FieldType.INTEGER: {"type": "integer"},
    FieldType.LONG: {"type": "long"},
    FieldType.BOOLEAN: {"type": "boolean"},
    FieldType.STORED_TEXT: {"type": "keyword"} | _STORED,
    FieldType.STORED_INTEGER: {"type": "integer"} | _STORED,
    FieldType.SUMMED: {"type": "integer", "index": False},
    FieldType.OWN_FIELDS: {"type": "object", "dynamic": True},
}


def mapping(key_value_type: str) -> dict[str, Any]:
    by_type = _MAPPINGS | {FieldType.KEY_VALUES: {"type": key_value_type}}
    own_fields = {"path_match": "fields.*", "mapping": by_type[FieldType.WORDS_AND_EXACT]}
    return {
        "dynamic": False,
        "date_detection": False,
        "dynamic_templates": [{"own": own_fields}],
        "properties": {field.name: by_type[field.type] for field in FIELDS},
    }


def with_vectors(mappings: dict[str, Any], field: str, vector_mapping: dict[str, Any]) -> dict[str, Any]:
    """Adds the fields of a model's vectors. The server keeps them only packed, which is faster to load."""
    fields = {
        PACKED: {"properties": {"key": _KEYWORD}},
        field: {"type": "nested", "properties": {"vector": vector_mapping}},
    }
    return mappings | {"_source": {"excludes": [UNPACKED]}, "properties": mappings["properties"] | fields}


def section_properties() -> dict[str, Any]:
    return {field.name: _MAPPINGS[field.type] for field in FIELDS if field.name.startswith("section_")}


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
        else {"number_of_replicas": layout.replicas, "auto_expand_replicas": "false"}
    )
    return {
        "number_of_shards": layout.shards or shards_for(text_bytes),
        **replicas,
        "refresh_interval": "10s",
        # A template for all indices may name pipelines, which would make documents differ from their records.
        "default_pipeline": "_none",
        "final_pipeline": "_none",
        "analysis": analysis(layout.language or "none"),
    }


def flat_settings(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Returns nested settings by their dotted names. Servers take either form."""
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= (
            flat_settings(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
        )
    return flat

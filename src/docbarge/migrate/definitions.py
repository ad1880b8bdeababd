"""What the releases defined whose indices do not keep that in `_meta`. Nothing here may ever change."""

from docbarge.elastic.definitions import Tree, comparable

_KEYWORD = {"type": "keyword", "ignore_above": 8191}
_WORDS = {"type": "text", "analyzer": "words"}
_WORDS_AND_EXACT = _WORDS | {"fields": {"keyword": _KEYWORD}}
_PARTS = {"parts": {"type": "text", "analyzer": "name_parts"}}
_DATE = {"type": "date", "format": "strict_date_optional_time", "ignore_malformed": True}
_INTEGER = {"type": "integer"}
_STORED_TEXT = {"type": "keyword", "index": False, "doc_values": False}
_STORED_INTEGER = _STORED_TEXT | _INTEGER

_FIELDS_1: dict[str, Tree] = {
    "id root folders type checksum container status fingerprint": _KEYWORD,
    "title author description keywords headings error": _WORDS,
    "path": _KEYWORD | {"fields": {"words": _WORDS}},
    "text": _WORDS | {"index_options": "offsets"},
    "name": _WORDS_AND_EXACT,
    "exact_path outer": _STORED_TEXT,
    "size": {"type": "long"},
    "modified created date": _DATE,
    "characters pages": _INTEGER,
    "page_starts": _STORED_INTEGER,
    "fields": {"dynamic": True},
    # Format version 2 adds these to an index that it cannot upgrade yet.
    "section_of": _KEYWORD,
    "section_count section_number": _INTEGER,
    "section_starts": _STORED_INTEGER,
}
_FIELDS_2: dict[str, Tree] = _FIELDS_1 | {
    "file_owner file_group suffix sender addresses content_id access_terms": _KEYWORD,
    "from to cc bcc subject": _WORDS,
    "name": _WORDS | {"fields": {"keyword": _KEYWORD} | _PARTS},
    "author": _WORDS_AND_EXACT,
    "relative_path": _WORDS | {"fields": _PARTS},
    "page_names access": _STORED_TEXT,
    "sent local_date local_created": _DATE,
    "attachments": _INTEGER,
    "pages_end": _STORED_INTEGER,
    "restricted": {"type": "boolean"},
    "short_fingerprint": _INTEGER | {"index": False},
}


def earlier_definitions(format_version: int, language: str, key_value_type: str) -> Tree:
    fields, analysis = (_FIELDS_1, _analysis_1) if format_version == 1 else (_FIELDS_2, _analysis_2)
    properties = {name: mapped for names, mapped in fields.items() for name in names.split()}
    stemmer = {} if language == "none" else {"stem": {"type": "snowball", "language": language.title()}}
    defined: Tree = comparable(
        {
            "dynamic": False,
            "date_detection": False,
            "dynamic_templates": {"own": {"path_match": "fields.*", "mapping": _WORDS_AND_EXACT}},
            "properties": properties | {"meta": {"type": key_value_type}},
            "analysis": analysis(stemmer),
        }
    )
    return defined


def _analysis_1(stemmer: Tree) -> Tree:
    words = {"type": "custom", "char_filter": ["plain"], "tokenizer": "standard"}
    return {
        "char_filter": {"plain": {"type": "mapping", "mappings": "sha256:4d4adaf22838500a"}},
        "filter": stemmer,
        "analyzer": {"words": words | {"filter": ["lowercase", "asciifolding", *stemmer]}},
    }


def _analysis_2(stemmer: Tree) -> Tree:
    defined: Tree = {
        "shorten": {"type": "truncate", "length": 255},
        "lower_case": {"type": "lowercase", "language": "greek"},
    }
    filters = [*defined, "cjk_width", "decimal_digit", "arabic_normalization", "persian_normalization"]
    if stemmer:
        defined |= stemmer | {"also_unaccented": {"type": "asciifolding", "preserve_original": True}}
        filters += ["german_normalization"] if stemmer["stem"]["language"] == "German" else []
        filters += ["also_unaccented", "keyword_repeat", "stem", "asciifolding", "remove_duplicates"]
    else:
        filters.append("asciifolding")
    words = {"type": "custom", "char_filter": ["plain"], "tokenizer": "words", "filter": filters}
    change_of_case = r"(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})"
    return {
        "char_filter": {
            "plain": {"type": "mapping", "mappings": "sha256:e8659a8d9fd5a3b1"},
            "split_case": {"type": "pattern_replace", "pattern": change_of_case, "replacement": " "},
        },
        "tokenizer": {"words": {"type": "simple_pattern", "pattern": "sha256:b8a119232cda18c2"}},
        "filter": defined,
        "analyzer": {"words": words, "name_parts": words | {"char_filter": ["plain", "split_case"]}},
    }

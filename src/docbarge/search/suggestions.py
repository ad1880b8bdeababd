"""Suggests another spelling for a query that finds nothing."""

import re
from contextlib import suppress

from docbarge.errors import UsageError
from docbarge.search.prepared import Search, prepare
from docbarge.search.tree import terms_of, words_in

_WORD = re.compile(r"[^\W\d_]{3,}")
_FIELDS = ("text", "title")
_CANDIDATES = 5


def suggest(search: Search) -> str | None:
    """Returns the query with each unknown word replaced by the closest in the index, if that has hits."""
    terms = (term for words in words_in(search.query, with_negated=False) for term in terms_of(words))
    plain = [term.text for term in terms if not (term.pattern or term.edits or term.is_prefix)]
    words = list(dict.fromkeys(_WORD.findall(" ".join(plain))))[:20]
    asked = {
        f"{field} {number}": {
            "text": word,
            "term": {
                "field": field,
                "size": _CANDIDATES,
                "suggest_mode": "always",
                "prefix_length": 0,
                "min_word_length": 3,
            },
        }
        for number, word in enumerate(words)
        for field in _FIELDS
    }
    if not asked:
        return None
    reader = search.scope.reader
    answers = reader.search({"query": {"match_none": {}}, "size": 0, "suggest": asked})["suggest"]
    text = search.text
    for number, word in enumerate(words):
        options = [
            one for field in _FIELDS for token in answers[f"{field} {number}"] for one in token["options"]
        ]
        options.sort(key=lambda option: (option["score"], option["freq"]), reverse=True)
        # The server also corrects words that exist, and suggests words of documents that the user cannot see.
        if options and not _has_hits(search, f'"{word}"'):
            spellings = dict.fromkeys(option["text"].replace("\\", "") for option in options)
            best = next((one for one in spellings if _has_hits(search, f'"{one}"')), word)
            text = re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_]|:)", best, text)
    with suppress(UsageError):
        return text if text != search.text and _has_hits(search, text) else None
    return None


def _has_hits(search: Search, query: str) -> bool:
    return search.scope.reader.count(prepare(search.scope, query).clause) > 0

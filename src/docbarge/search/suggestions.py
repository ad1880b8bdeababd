"""Suggests another spelling for a query that finds nothing."""

import re
from contextlib import suppress

from docbarge.errors import UsageError
from docbarge.search.prepared import Search, prepare
from docbarge.search.tree import terms_of, words_in

_WORD = re.compile(r"[^\W\d_]{3,}")
_FIELDS = ("text", "title")


def suggest(search: Search) -> str | None:
    """Returns the query with each unknown word replaced by the closest in the index, if that has hits."""
    terms = (term for words in words_in(search.query, with_negated=False) for term in terms_of(words))
    plain = [term.text for term in terms if not (term.pattern or term.edits or term.is_prefix)]
    words = list(dict.fromkeys(_WORD.findall(" ".join(plain))))[:20]
    asked = {
        f"{field} {number}": {
            "text": word,
            "term": {"field": field, "size": 1, "prefix_length": 0, "min_word_length": 3},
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
        # The server looks at one field and one shard at a time, so it also corrects words that exist.
        if options and not reader.count(prepare(search.scope, f'"{word}"').clause):
            best = max(options, key=lambda option: (option["score"], option["freq"]))
            text = re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_]|:)", best["text"].replace("\\", ""), text)
    with suppress(UsageError):
        return text if text != search.text and reader.count(prepare(search.scope, text).clause) else None
    return None

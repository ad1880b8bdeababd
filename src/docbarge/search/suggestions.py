"""Suggests another spelling for a query that finds nothing."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from docbarge.errors import UsageError
from docbarge.query.tree import terms_of, words_in
from docbarge.search.highlight.fetch import highlighted
from docbarge.search.request import SearchRequest
from docbarge.search.scope import Scope
from docbarge.search.translate.long_texts import best_sections, hit_options
from docbarge.search.translate.prepared import Search, prepare

_WORD = re.compile(r"[^\W\d_]{3,}")
_FIELDS = ("text", "title")
_CANDIDATES = 5
_DOCUMENTS_READ = 5


def suggest(search: Search) -> str | None:
    """Returns the query with each unknown word replaced by the closest in the index, if that has hits."""
    terms = (term for words in words_in(search.query, with_negated=False) for term in terms_of(words))
    plain = [term.text for term in terms if not (term.pattern or term.edits or term.is_prefix)]
    words = list(dict.fromkeys(_WORD.findall(" ".join(plain))))[:20]
    if not words:
        return None
    scope, text = search.scope, search.request.query
    # The server's suggester takes no filter. Checking its words for hits would not be enough: a stemmer finds
    # `merger` for `mergers`, and hidden words would still push visible ones off the list.
    corrections = _from_visible_documents if scope.index_reader.visible else _from_whole_index
    for word, best in corrections(scope, words):
        text = re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_]|:)", best, text)
    with suppress(UsageError):
        return text if text != search.request.query and _has_hits(scope, text) else None
    return None


def _from_whole_index(scope: Scope, words: list[str]) -> Iterator[tuple[str, str]]:
    """Yields unknown words, each with its correction."""
    how = {"size": _CANDIDATES, "suggest_mode": "always", "prefix_length": 0, "min_word_length": 3}
    asked = {
        f"{field} {number}": {"text": word, "term": {"field": field, **how}}
        for number, word in enumerate(words)
        for field in _FIELDS
    }
    answers = scope.index_reader.search({"query": {"match_none": {}}, "size": 0, "suggest": asked})["suggest"]
    for number, word in enumerate(words):
        options = [
            one for field in _FIELDS for token in answers[f"{field} {number}"] for one in token["options"]
        ]
        options.sort(key=lambda option: (option["score"], option["freq"]), reverse=True)
        if options and not _has_hits(scope, f'"{word}"'):  # the server also corrects words that exist
            spellings = dict.fromkeys(option["text"].replace("\\", "") for option in options)
            yield word, next((one for one in spellings if _has_hits(scope, f'"{one}"')), word)


def _from_visible_documents(scope: Scope, words: list[str]) -> Iterator[tuple[str, str]]:
    """Like `_from_whole_index`, but takes each correction from the hits of a search for `word~`."""
    for word in (word for word in words if not _has_hits(scope, f'"{word}"')):
        for edits in (1, 2) if len(word) > 3 else (1,):
            with suppress(UsageError):  # a short word may stand for more than the server takes
                if close := Counter(filter(_WORD.fullmatch, _words_close_to(scope, word, edits))):
                    yield word, close.most_common(1)[0][0]
                    break


def _words_close_to(scope: Scope, word: str, edits: int) -> Iterator[str]:
    search = prepare(scope, SearchRequest(" OR ".join(f"{field}:{word}~{edits}" for field in _FIELDS)))
    body = {"query": search.clause, "size": _DOCUMENTS_READ, "sort": ["_doc"], "track_total_hits": False}
    hits = scope.index_reader.search(body | hit_options(scope))["hits"]["hits"]
    sections = best_sections(scope.index_reader, hits, search.marking.sections)
    for marked in filter(None, highlighted(scope, search.marking, sections, ["path"], search.marking.fields)):
        for value, matches in [(marked.text, marked.matches), *marked.in_fields.values()]:
            yield from (value[start:end].lower() for start, end in matches)


def _has_hits(scope: Scope, query: str) -> bool:
    return scope.index_reader.count(prepare(scope, SearchRequest(query)).clause) > 0

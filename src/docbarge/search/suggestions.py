"""Suggests like queries that have hits, for one that has none."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice

from docbarge.errors import UsageError
from docbarge.query.folding import fold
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
_MOST_WORDS = 10


def suggest(search: Search) -> list[str]:
    """Returns the query with its unknown words completed or corrected, and the query without them.

    If every word is known, it returns the query without one of them. Each has hits under the same filters.
    """
    terms = [term for words in words_in(search.query, with_negated=False) for term in terms_of(words)]
    plain = [term for term in terms if not (term.pattern or term.edits or term.is_prefix)]
    text, finds = search.request.query, cache(partial(_has_hits, search))
    alone = {
        word: f'{term.field}:"{word}"' if term.field else f'"{word}"'
        for term in plain
        for word in _WORD.findall(term.text)
    }
    loose = [term.text for term in plain if not term.field and " " not in term.text][:_MOST_WORDS]
    unknown = [word for word in islice(alone, _MOST_WORDS) if not finds(alone[word])]
    corrected = text
    for word, spellings in _spellings(search.scope, unknown):
        # A word that is the start of others was more likely cut short than mistyped.
        choices = [*(one for one in spellings if one.startswith(fold(word))), f"{word}*", *spellings]
        is_last = word == unknown[-1]
        tried = ((_replaced(corrected, word, one), one) for one in choices)
        corrected = next((whole for whole, one in tried if finds(whole if is_last else one)), corrected)
    if absent := [word for word in loose if not finds(f'"{word}"')]:
        shorter = [_without(text, absent)]
    else:
        shorter = [_without(text, [word]) for word in reversed(loose)]
    offered = (one for one in [corrected, *shorter] if one != text and one.strip() and finds(one))
    return list(islice(offered, 2))


def _replaced(query: str, word: str, other: str) -> str:
    return re.sub(rf"(?<![^\W\d_]){word}(?![^\W\d_]|:)", other, query)


def _without(query: str, words: list[str]) -> str:
    """Leaves out words, each with an `AND` beside it."""
    for word in map(re.escape, words):
        query = re.sub(rf"(?<![^\s(])(AND +{word}|{word}[,.?!]*( +AND)?)(?![^\s)])", "", query)
    return re.sub(r"(?<=\() | (?=\))", "", " ".join(query.split()))


def _spellings(scope: Scope, words: list[str]) -> Iterator[tuple[str, list[str]]]:
    """Yields each word with the closest that the index has, the best first."""
    # The server's suggester takes no filter. Checking its words for hits would not be enough: a stemmer finds
    # `merger` for `mergers`, and hidden words would still push visible ones off the list.
    if scope.index_reader.visible:
        yield from ((word, _from_visible_documents(scope, word)) for word in words)
    elif words:
        yield from _from_whole_index(scope, words)


def _from_whole_index(scope: Scope, words: list[str]) -> Iterator[tuple[str, list[str]]]:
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
        yield word, list(dict.fromkeys(option["text"].replace("\\", "") for option in options))


def _from_visible_documents(scope: Scope, word: str) -> list[str]:
    """Takes the spellings from the hits of a search for `word~`."""
    for edits in (1, 2) if len(word) > 3 else (1,):
        with suppress(UsageError):  # a short word may stand for more than the server takes
            if close := Counter(filter(_WORD.fullmatch, _words_close_to(scope, word, edits))):
                return [one for one, _ in close.most_common(_CANDIDATES)]
    return []


def _words_close_to(scope: Scope, word: str, edits: int) -> Iterator[str]:
    search = prepare(scope, SearchRequest(" OR ".join(f"{field}:{word}~{edits}" for field in _FIELDS)))
    body = {"query": search.clause, "size": _DOCUMENTS_READ, "sort": ["_doc"], "track_total_hits": False}
    hits = scope.index_reader.search(body | hit_options(scope))["hits"]["hits"]
    sections = best_sections(scope.index_reader, hits, search.marking.sections)
    for marked in filter(None, highlighted(scope, search.marking, sections, ["path"], search.marking.fields)):
        for value, matches in [(marked.text, marked.matches), *marked.in_fields.values()]:
            yield from (value[start:end].lower() for start, end in matches)


def _has_hits(search: Search, query: str) -> bool:
    """A query does not count if it only excludes, or gets a new notice, as for an `OR` with one side."""
    try:
        other = prepare(search.scope, replace(search.request, query=query))
        is_usable = words_in(other.query, with_negated=False) and set(other.notices) <= set(search.notices)
        return bool(is_usable) and search.scope.index_reader.count(other.clause) > 0
    except UsageError:
        return False

"""Queries drawn from the documents. The same two indices always give the same ones."""

from collections import Counter
from itertools import chain, pairwise

from docbarge.search.compare.catalogue import Catalogue, shuffle_key
from docbarge.search.compare.fetch import fetch
from docbarge.search.compare.result import Origin
from docbarge.search.compare.words import words_of

_SAMPLE = 50
_OPENING = 20_000
_OF_EACH = 5
_LONGEST_WORD = 30


def draw_queries(catalogue: Catalogue) -> list[tuple[str, Origin]]:
    """From both sides, so that words which only one of them has get their chance."""
    entries = chain(catalogue.sample(0, _SAMPLE), catalogue.sample(1, _SAMPLE))
    texts = (source.get("text") for _, source in fetch(catalogue.sides, entries))
    return queries_from({text[:_OPENING] for text in texts if isinstance(text, str)})


def queries_from(texts: set[str]) -> list[tuple[str, Origin]]:
    spread: Counter[str] = Counter()
    phrases = set()
    for text in texts:
        words = [word.lower() for word in words_of(text) if len(word) <= _LONGEST_WORD]
        spread.update(set(words))
        if len(words) > 1:
            phrases.add(min(map(" ".join, pairwise(words)), key=shuffle_key))
    # Short words and numbers are taken only for want of others.
    common = sorted(spread, key=lambda word: (_is_slight(word), -spread[word], shuffle_key(word)))[:_OF_EACH]
    rare = sorted(
        spread.keys() - common, key=lambda word: (_is_slight(word), spread[word], shuffle_key(word))
    )
    return [
        *((f"text:{word}", Origin.COMMON) for word in common),
        *((f"text:{word}", Origin.RARE) for word in rare[:_OF_EACH]),
        *((f'text:"{phrase}"', Origin.PHRASE) for phrase in sorted(phrases, key=shuffle_key)[:_OF_EACH]),
    ]


def _is_slight(word: str) -> bool:
    return len(word) < 4 or word.isdigit()

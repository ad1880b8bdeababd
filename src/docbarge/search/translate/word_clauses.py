"""The clauses that find words, phrases and patterns in fields of words. A field may have a `^weight`."""

import unicodedata
from typing import Any

from docbarge.elastic.dialect import Dialect
from docbarge.query.folding import fold
from docbarge.query.spellings import spellings
from docbarge.query.tree import Near, Term, Words
from docbarge.query.words import has_unspaced, last_word

Clause = dict[str, Any]

EVERYTHING: Clause = {"match_all": {}}
NOTHING: Clause = {"match_none": {}}

_IN_ORDER = {"ordered": True, "max_gaps": 0}


def words_clause(words: Words, fields: list[str], dialect: Dialect, *, is_negated: bool = False) -> Clause:
    if isinstance(words, Near):
        return _in_any(_near(words, dialect), fields)
    if words.pattern:
        return regex_clause(words.pattern.word, fields)
    if words.edits:
        return best_of(
            [dialect.fuzzy_query(unweighted(one), fold(words.text), words.edits) for one in fields]
        )
    if words.is_prefix and (last := last_word(words.text)):
        # `match_phrase_prefix` is not used, because it drops matches in silence when many words begin alike.
        is_alone = not any(map(str.isalnum, words.text.removesuffix(last)))
        return _expanded(f"{last}*", fields) if is_alone else _in_any(_interval(words, dialect), fields)
    # A negated term matches only as it is typed. Its other spellings could exclude a different number.
    clauses = [
        phrase(text, fields, words.slop) for text in ([words.text] if is_negated else spellings(words.text))
    ]
    # A path is indexed as it is, and macOS takes its kana and Hangul apart.
    paths = [field for field in fields if field.startswith(("path.words", "relative_path"))]
    if paths and has_unspaced(words.text) and not unicodedata.is_normalized("NFD", words.text):
        clauses.append(phrase(unicodedata.normalize("NFD", words.text), paths, words.slop))
    return best_of(clauses)


def regex_clause(word: str, fields: list[str]) -> Clause:
    return _expanded(f"/{word}/", fields)


def phrase(text: str, fields: list[str], slop: int = 0) -> Clause:
    """Returns a phrase query.

    It is also used for one word, since `e-mail`, `a/b` or a Chinese word is several adjacent tokens.
    """
    match = {"query": text, "fields": fields, "type": "phrase", "tie_breaker": 0.3, "lenient": True}
    return {"multi_match": match | {"slop": slop} if slop else match}


def unweighted(field: str) -> str:
    return field.partition("^")[0]


def best_of(clauses: list[Clause]) -> Clause:
    return {"dis_max": {"queries": clauses}} if len(clauses) > 1 else clauses[0]


def _expanded(word: str, fields: list[str]) -> Clause:
    """Returns a query for every word that fits. Only `query_string` folds a pattern as the index does."""
    return {"query_string": {"query": word, "fields": fields}}


def _in_any(rule: Clause, fields: list[str]) -> Clause:
    return best_of([{"intervals": {unweighted(field): rule}} for field in fields])


def _near(near: Near, dialect: Dialect) -> Clause:
    sides = [_any_of([_interval(term, dialect) for term in side]) for side in (near.left, near.right)]
    # Without an order, one word could stand for both sides.
    orders = [sides] if near.is_ordered else [sides, sides[::-1]]
    return _any_of(
        [{"all_of": {"intervals": one, "ordered": True, "max_gaps": near.distance - 1}} for one in orders]
    )


def _interval(term: Term, dialect: Dialect) -> Clause:
    if term.pattern:
        return dialect.regexp_rule(term.pattern.word)
    if term.edits:
        return {"fuzzy": {"term": fold(term.text), "fuzziness": term.edits}}
    if term.is_prefix and (last := last_word(term.text)):
        before, prefix = term.text.removesuffix(last), dialect.prefix_rule(last)
        if not any(map(str.isalnum, before)):
            return prefix
        return {"all_of": {"intervals": [{"match": {"query": before, **_IN_ORDER}}, prefix], **_IN_ORDER}}
    return _any_of([{"match": {"query": text, **_IN_ORDER}} for text in spellings(term.text)])


def _any_of(rules: list[Clause]) -> Clause:
    return {"any_of": {"intervals": rules}} if len(rules) > 1 else rules[0]

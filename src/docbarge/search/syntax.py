"""Parses the query language. Any text is a valid query: whatever is not syntax is searched for as words."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

from docbarge.text import EMOJI

_QUOTES = str.maketrans(dict.fromkeys("“”„«»", '"'))
_TOKEN = re.compile(
    r"""(?P<close>\))
      | (?P<minus>-)?(?:(?P<field>[\w.-]+):(?=[^\s)]))?
        (?:(?P<open>\()|"(?P<phrase>[^"]*)"?
          |(?P<iban>[A-Za-z]{2}\d\d\ [A-Za-z0-9]{4}(?:\ (?!(?:OR|AND|NOT)\b)[A-Z0-9]{1,4}){2,7})(?![^\s)])
          |(?P<word>(?:[^\s"()]|(?<=\w)\([^\s()"]*\))+))""",
    re.VERBOSE,
)
_MAX_DEPTH = 5
_EMOJI = re.compile(f"[{EMOJI}]")


@dataclass(frozen=True)
class Term:
    text: str
    field: str | None = None
    is_prefix: bool = False  # it ended in a star, so its last word may go on


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class Every:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Either:
    parts: tuple["Query", ...]


Query = Term | Not | Every | Either


def parse(text: str, fields: Collection[str]) -> Every:
    """Parses a query.

    `OR` joins only its two neighbours, so `tax 2019 OR 2020` needs `tax` and either year.
    """
    text = unicodedata.normalize("NFC", text.encode(errors="replace").decode()).translate(_QUOTES)
    groups = [_Group()]
    for token in _TOKEN.finditer(text):
        field = _known(token["field"], fields)
        if token["open"]:
            if token["field"] and not field:
                groups[-1].add(Term(token["field"]))
            if len(groups) <= _MAX_DEPTH:
                groups.append(_Group(bool(token["minus"]), field or groups[-1].field))
        elif token["close"]:
            if len(groups) > 1:
                _close(groups)
        elif token[0] in ("OR", "AND", "NOT"):
            groups[-1].operator(token[0])
        elif term := _term(token, field, groups[-1].field):
            groups[-1].add(Not(term) if token["minus"] else term)
    while len(groups) > 1:
        _close(groups)
    return groups[0].query()


def terms_of(query: Query, *, with_negated: bool) -> list[Term]:
    if isinstance(query, Term):
        return [query]
    if isinstance(query, Not):
        return terms_of(query.part, with_negated=True) if with_negated else []
    return [term for part in query.parts for term in terms_of(part, with_negated=with_negated)]


class _Group:
    def __init__(self, negated: bool = False, field: str | None = None) -> None:
        self.negated, self.field = negated, field
        self._choices: list[list[Query]] = []
        self._or = self._not = False

    def operator(self, name: str) -> None:
        self._or = self._or or name == "OR"
        self._not = self._not or name == "NOT"

    def add(self, query: Query) -> None:
        if not (self._or and self._choices):
            self._choices.append([])
        self._choices[-1].append(Not(query) if self._not else query)
        self._or = self._not = False

    def query(self) -> Every:
        return Every(tuple(one[0] if len(one) == 1 else Either(tuple(one)) for one in self._choices))


def _close(groups: list[_Group]) -> None:
    group = groups.pop()
    if (query := group.query()).parts:
        groups[-1].add(Not(query) if group.negated else query)


def _known(field: str | None, fields: Collection[str]) -> str | None:
    field = (field or "").lower()
    return field if field in fields or (field.startswith("meta.") and "meta" in fields) else None


def _term(token: re.Match[str], field: str | None, of_group: str | None) -> Query | None:
    text = token["phrase"] or token["word"] or token["iban"] or ""
    if token["field"] and not field:  # as in http://… or 12:30
        text = f"{token['field']}:{text}"
    # Punctuation alone is not indexed, so demanding it would find nothing.
    has_word = any(map(str.isalnum, text)) or _EMOJI.search(text)
    if not (has_word or (field and text)):
        return None
    field = field or of_group
    if token["iban"]:  # or else it is several short words
        return Either((Term(text, field), Every(tuple(Term(word, field) for word in text.split()))))
    if token["word"] and has_word and text.endswith("*"):
        return Term(text.rstrip("*"), field, is_prefix=True)
    return Term(text, field)

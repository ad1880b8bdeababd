"""A parsed query."""

from dataclasses import dataclass

from docbarge.query.patterns import Pattern
from docbarge.query.ranges import Ends

PATH_FIELDS = ("folders", "root", "container")  # the fields whose values are whole paths


@dataclass(frozen=True)
class Term:
    """A word or a phrase. At most one of the last four fields is set."""

    text: str
    field: str | None = None
    is_prefix: bool = False  # it ended in a star, so its last word may go on
    pattern: Pattern | None = None
    edits: int = 0  # how many letters may differ
    slop: int = 0  # how far a phrase's words may move

    @property
    def needs_scan(self) -> bool:
        return bool(self.pattern and not self.pattern.word)


@dataclass(frozen=True)
class Near:
    """One of the left terms, within `distance` words of one of the right ones."""

    left: tuple[Term, ...]
    right: tuple[Term, ...]
    distance: int
    is_ordered: bool = False
    field: str | None = None


@dataclass(frozen=True)
class Range:
    field: str
    ends: Ends


@dataclass(frozen=True)
class Has:
    field: str | None  # None matches every document


@dataclass(frozen=True)
class InLanguage:
    field: str  # as it was typed
    code: str | None  # None matches any language


@dataclass(frozen=True)
class Not:
    part: "Query"


@dataclass(frozen=True)
class Every:
    parts: tuple["Query", ...]


@dataclass(frozen=True)
class Either:
    parts: tuple["Query", ...]


Words = Term | Near
Leaf = Words | Range | Has | InLanguage
Query = Leaf | Not | Every | Either


def leaves_of(query: Query, *, with_negated: bool = True) -> list[Leaf]:
    if isinstance(query, Not):
        return leaves_of(query.part) if with_negated else []
    if isinstance(query, Every | Either):
        return [leaf for part in query.parts for leaf in leaves_of(part, with_negated=with_negated)]
    return [query]


def negated_in(query: Query) -> list[Query]:
    """Returns the parts that the query leaves out."""
    if isinstance(query, Not):
        return negated_in(query.part.part) if isinstance(query.part, Not) else [query.part]
    parts = query.parts if isinstance(query, Every | Either) else ()
    return [negated for part in parts for negated in negated_in(part)]


def terms_of(words: Words) -> tuple[Term, ...]:
    return (words,) if isinstance(words, Term) else words.left + words.right


def words_in(query: Query, *, with_negated: bool = True) -> list[Words]:
    return [leaf for leaf in leaves_of(query, with_negated=with_negated) if isinstance(leaf, Words)]

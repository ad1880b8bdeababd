"""What the index says of the members of exported documents: which are hits, and which a query leaves out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from docbarge.formats.registry import is_collection, may_hold_files
from docbarge.model.records import INSIDE
from docbarge.query.tree import Every, Query
from docbarge.search.scope import Scope
from docbarge.search.translate.prepared import clause_for
from docbarge.search.translate.word_clauses import Clause
from docbarge.search.views.all_hits import AllHits, Found

_AT_ONCE = 1000
_MAX_KEYWORD = 8191  # a longer path is not indexed


@dataclass
class Members:
    """What one document holds, at any depth."""

    has_hit: bool = False
    has_other: bool = False  # this is looked up only for a collection
    has_negated: bool = False  # a member is no hit, and a NOT term matches it


def with_members(
    scope: Scope, hits: AllHits, negated: Sequence[Query], documents: Iterable[Found]
) -> Iterator[tuple[Found, Members]]:
    waiting = iter(documents)
    while some := list(islice(waiting, _AT_ONCE)):
        by_folder: dict[tuple[str, str], Members] = {}
        for one in (one for one in some if may_hold_files(_type(one))):
            is_unknown = len(_folder(one)) > _MAX_KEYWORD
            by_folder[_key(one)] = Members(False, is_unknown, is_unknown and bool(negated))
        if collections := [_folder(one) for one in some if is_collection(_type(one))]:
            for members, is_hit in _matching(hits, by_folder, _below(collections)):
                members.has_hit, members.has_other = (
                    members.has_hit or is_hit,
                    members.has_other or not is_hit,
                )
        for query in negated if by_folder else ():
            below = _below([folder for _, folder in by_folder])
            clause = {"bool": {"filter": [below, clause_for(scope, Every((query,)), below)]}}
            for members, is_hit in _matching(hits, by_folder, clause):
                members.has_negated = members.has_negated or not is_hit
        yield from ((one, by_folder.get(_key(one), Members())) for one in some)


def _matching(
    hits: AllHits, by_folder: dict[tuple[str, str], Members], clause: Clause
) -> Iterator[tuple[Members, bool]]:
    """For each member that matches, yields the entry of each of its containers, and whether it is a hit."""
    for member in hits.every({"query": clause, "_source": False, "docvalue_fields": ["folders"]}):
        is_hit = hits.has(member["_index"], member["_id"])
        for folder in member["fields"]["folders"]:
            if members := by_folder.get((member["_index"], folder)):
                yield members, is_hit


def _below(folders: list[str]) -> Clause:
    return {"terms": {"folders": folders}}


def _key(found: Found) -> tuple[str, str]:
    return found.concrete, _folder(found)


def _folder(found: Found) -> str:
    """Returns the value of `folders` that all of a document's members have."""
    return str(found.fields.get("path", "")) + INSIDE.rstrip("/")


def _type(found: Found) -> str:
    return str(found.fields.get("type", ""))

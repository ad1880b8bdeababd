"""An index's policy: its exclusions, its choice about restricted files and its forgotten archives.

Every document that enters any copy of the index passes `Gate.verdict`, and so does every original that
leaves. Jobs' tasks import this module.
"""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from docbarge.elastic.indices import Index, IndexedArchive, Restricted
from docbarge.model.documents import file_path
from docbarge.model.records import Record, decode_path
from docbarge.sources.patterns import Rules

JUDGED_BY = ["path", "exact_path", "title", "type", "root", "access", "restricted"]  # a document's fields


class Verdict(StrEnum):
    PASSES = "passes"
    FORGOTTEN = "forgotten"
    EXCLUDED = "excluded"
    RESTRICTED = "restricted"
    UNKNOWN = "unknown"  # it was read before docbarge kept permissions, so it may be restricted


@dataclass(frozen=True)
class Gate:
    choice: Restricted = Restricted.INCLUDE
    archives: tuple[tuple[str, tuple[str, ...]], ...] = ()  # the root and the exclusions of each
    forgotten: tuple[str, ...] = ()  # roots

    @classmethod
    def of(cls, index: Index) -> "Gate":
        return cls.over(index.archives, index.restricted)

    @classmethod
    def over(cls, archives: Sequence[IndexedArchive], choice: Restricted) -> "Gate":
        exclusions = {(one.root, tuple(one.patterns.get("exclude", ()))) for one in archives}
        return cls(choice, tuple(sorted(exclusions)), tuple(one.root for one in archives if one.is_forgotten))

    def verdict(self, path: str, root: str, is_restricted: bool | None) -> Verdict:
        """Judges a file or member by its exact path, whichever way its record has come."""
        if root in self.forgotten:
            return Verdict.FORGOTTEN
        if any(rules.keeps_out(relative) for rules, relative in self.exclusions_over(path)):
            return Verdict.EXCLUDED
        if self.choice is Restricted.INCLUDE or is_restricted is False:
            return Verdict.PASSES
        if is_restricted:
            return Verdict.RESTRICTED
        return Verdict.UNKNOWN if self.choice is Restricted.SKIP or root in self.roots else Verdict.PASSES

    def on_record(self, record: Record) -> Verdict:
        return self.verdict(*facts_of(record.meta, file_path(record)))

    def on_document(self, fields: Mapping[str, Any]) -> Verdict:
        """Judges what the index holds. Only a listed archive's documents can still get permissions."""
        path, root, is_restricted = facts_of(fields, exact_path_of(fields))
        return self.verdict(path, root, is_restricted if root in self.roots else bool(is_restricted))

    def exclusions_over(self, path: str) -> list[tuple[Rules, str]]:
        """Returns the exclusions of each archive that holds this exact path, and the path inside it."""
        path = decode_path(path)
        return [(rules, path.removeprefix(root)) for root, rules in self._rules if path.startswith(root)]

    @property
    def is_open(self) -> bool:
        return self.choice is Restricted.INCLUDE and not self.goes_by_path

    @property
    def goes_by_path(self) -> bool:
        """If this is false, a file that is known not to be restricted passes."""
        return bool(self.forgotten or self._rules)

    @cached_property
    def roots(self) -> list[str]:
        return sorted({root for root, _ in self.archives})

    @cached_property
    def _rules(self) -> list[tuple[str, Rules]]:
        return [
            (f"{decode_path(root).rstrip('/')}/", Rules(exclude=patterns, hidden=True))
            for root, patterns in self.archives
            if patterns
        ]

    def encode(self) -> str:
        """Returns a form that no command line changes."""
        return base64.b32encode(json.dumps(astuple(self)).encode()).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> "Gate":
        choice, archives, forgotten = json.loads(base64.b32decode(text + "=" * (-len(text) % 8)))
        return cls(
            Restricted(choice), tuple((root, tuple(some)) for root, some in archives), tuple(forgotten)
        )


def exact_path_of(document: Mapping[str, Any]) -> str:
    path = str(document.get("exact_path") or document.get("path", ""))
    if "root" in document or "type" in document:
        return path
    return f"{path.rstrip('/')}/{document.get('title', '')}"  # a three-column record's path is a folder


def facts_of(fields: Mapping[str, Any], path: str) -> tuple[str, str, bool | None]:
    """Returns the arguments of `Gate.verdict`, from a document or from a record's fourth column."""
    root = str(fields.get("root", ""))
    is_restricted = bool(fields.get("restricted")) or (None if root and "access" not in fields else False)
    return str(fields.get("exact_path") or path), root, is_restricted

"""Who may open a file: the rules that its folders and the file itself set, and how they are stored.

A principal is `uid:N` or `gid:N` on a disk, and `user:NAME` or `group:NAME` in HDFS.
"""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any
from urllib.parse import quote

# The keys of a record's fourth column, in order. They come after all others.
KEYS = ("file_owner", "file_group", "access", "restricted")
# A user's filter has a clause for each position in a document's list of rules. A longer list admits no one.
MAX_RULES = 20
HAS_RULES, CLOSED = "known", "closed"

_OTHERS, _NO_ONE, _SUPERUSER = "*", "-", "uid:0"

# Gives a user's groups, or None if this machine does not know the user.
GroupsOf = Callable[[str], Collection[str] | None]


def principal(kind: str, name: object) -> str:
    return f"{kind}:{quote(str(name), safe='@', errors='surrogateescape')}"


def is_user(principal: str) -> bool:
    return principal.startswith("u")


@dataclass(frozen=True)
class Rule:
    """Who may pass one folder, or read one file."""

    allowed: frozenset[str] = frozenset()
    denied: frozenset[str] = frozenset()
    others: bool = False

    @classmethod
    def of(cls, entries: Iterable[tuple[str, bool]], others: bool) -> "Rule":
        """Takes an ACL's principals, the owner first, each with whether it has the right.

        Entries that change no one's answer are dropped, so that equal rules are written alike.
        """
        decided: dict[str, bool] = {}
        for who, may in entries:
            decided[who] = decided.get(who, may) if is_user(who) else decided.get(who, False) or may
        decided.pop(_SUPERUSER, None)
        unusual = {who for who, may in decided.items() if may != others}
        kept = {
            who: may
            for who, may in decided.items()
            if who in unusual or (not all(map(is_user, unusual)) and (is_user(who) or may))
        }
        return cls(
            frozenset(who for who in kept if kept[who]), frozenset(w for w in kept if not kept[w]), others
        )

    @classmethod
    def parse(cls, text: str) -> "Rule":
        words = text.split()
        allowed = (word for word in words if ":" in word and word[0] != "!")
        return cls(frozenset(allowed), frozenset(w[1:] for w in words if w[0] == "!"), _OTHERS in words)

    def __str__(self) -> str:
        words = [*sorted(self.allowed), *(f"!{who}" for who in sorted(self.denied))]
        return " ".join([*words, _OTHERS] if self.others else words) or _NO_ONE

    def admits(self, principals: Collection[str]) -> bool:
        """An entry for the user decides. Failing that, one allowed group is enough."""
        allowed, denied = self.allowed.intersection(principals), self.denied.intersection(principals)
        return not any(map(is_user, denied)) and (bool(allowed) or (self.others and not denied))

    def implies(self, other: "Rule", groups_of: GroupsOf = lambda user: None) -> bool:
        """Whether the other rule admits all whom this one does. An unknown user may be in any groups."""
        named = self.allowed | self.denied | other.allowed | other.denied
        helping, hindering = (
            [None, *(w for w in some if not is_user(w))] for some in (self.allowed, other.denied)
        )
        for user in [None, *filter(is_user, named)]:
            groups = groups_of(user) if user else None
            for some in product(helping, hindering) if groups is None else [groups]:
                principals = set(filter(None, (user, *some)))
                if self.admits(principals) and not other.admits(principals):
                    return False
        return True


@dataclass(frozen=True)
class Permissions:
    """The rules on the way to a folder or file. The first is that of the archive's root."""

    rules: tuple[Rule, ...] = ()
    is_restricted: bool = False  # someone whom the root's own rule admits does not pass a rule below it
    owner: str = ""
    group: str = ""

    def narrowed(self, rule: Rule, groups_of: GroupsOf = lambda user: None) -> "Permissions":
        """Adds the rule of the archive's root, or of a folder or file below it."""
        is_restricted = self.is_restricted or not (*self.rules, rule)[0].implies(rule, groups_of)
        return replace(self.limited(rule), is_restricted=is_restricted)

    def limited(self, *rules: Rule) -> "Permissions":
        """Adds rules that make no file restricted, such as those of the folders above the root."""
        kept = list(self.rules)
        for rule in rules:
            if not any(earlier.implies(rule) for earlier in kept):
                kept = [*kept[:1], *(one for one in kept[1:] if not rule.implies(one)), rule]
        return replace(self, rules=tuple(kept))

    def joined(self, other: "Permissions") -> "Permissions":
        """Returns the intersection. Unknown permissions admit no one."""
        if not self.rules:
            return replace(self, is_restricted=True)
        return replace(self.limited(*other.rules), is_restricted=self.is_restricted or other.is_restricted)

    def admits(self, principals: Collection[str]) -> bool:
        return bool(self.rules) and all(rule.admits(principals) for rule in self.rules)

    def encode(self) -> str:
        """Returns the keys of a record as JSON, which is how tasks and rows carry them."""
        values = self.owner, self.group, list(map(str, self.rules)), self.is_restricted
        keys = {key: value for key, value in zip(KEYS, values, strict=True) if value}
        return json.dumps(keys, separators=(",", ":")) if keys else ""

    @classmethod
    def decode(cls, encoded: str) -> "Permissions":
        return cls.in_record(record_keys(encoded))

    @classmethod
    def in_record(cls, meta: dict[str, Any]) -> "Permissions":
        owner, group, rules, is_restricted = map(meta.get, KEYS)
        return cls(tuple(map(Rule.parse, rules or ())), bool(is_restricted), owner or "", group or "")


@lru_cache(4096)
def record_keys(encoded: str) -> dict[str, Any]:
    keys: dict[str, Any] = json.loads(encoded or "{}")
    return keys


@lru_cache(1024)
def intersection(one: str, other: str) -> str:
    """Returns the encoded permissions that admit only the users whom both of these admit."""
    return Permissions.decode(one).joined(Permissions.decode(other)).encode()


def is_restricted(encoded: str) -> bool:
    return "restricted" in record_keys(encoded)


@lru_cache(4096)
def access_terms(rules: Sequence[str]) -> list[str]:
    """Returns the terms that a user's filter is matched against. `search/visibility.py` makes that filter."""
    narrowing = [rule for rule in map(Rule.parse, rules) if rule.denied or not rule.others]

    def terms(position: int, rule: Rule) -> Iterator[str]:
        yield from (allowed_term(position, who) for who in sorted(rule.allowed))
        yield from (denied_term(position, who) for who in sorted(rule.denied))
        yield from () if rule.others else [denied_term(position, CLOSED)]

    if not rules or len(narrowing) > MAX_RULES:
        return []
    return [HAS_RULES, *(term for position, rule in enumerate(narrowing) for term in terms(position, rule))]


def allowed_term(position: int, who: str) -> str:
    return f"{position}+{who}"


def denied_term(position: int, who: str) -> str:
    return f"{position}-{who}"

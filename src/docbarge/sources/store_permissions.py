"""Reading the modes and ACLs of an archive in a store, such as HDFS. S3 has neither."""

import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from itertools import accumulate

from docbarge import users
from docbarge.errors import DocbargeError
from docbarge.model.permissions import Permissions, Rule, principal
from docbarge.storage.store import Entry, Ownership, Store


class StorePermissions:
    """Works out permissions during one walk. It remembers its answers, since most files have the same."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._narrowed = lru_cache(4096)(partial(Permissions.narrowed, groups_of=cache(users.groups_of)))

    def narrowed(self, above: Permissions, relative: str, entry: Entry | None) -> Permissions:
        found = self._narrowed(above, _rule_at(self._store, relative, entry))
        return found if relative else found.limited(*_rules_above(self._store))

    def of_file(self, folder: Permissions, relative: str, entry: Entry) -> str:
        found, ownership = self.narrowed(folder, relative, entry), entry.ownership
        return (replace(found, owner=ownership.owner, group=ownership.group) if ownership else found).encode()

    def at(self, relative: str) -> Permissions:
        found = Permissions()
        for path in ("", *accumulate(relative.split("/"), "{}/{}".format)):
            found = self.narrowed(found, path, self._store.entry(path))
        return found

    def towards(self, relative: str) -> Permissions:
        found = Permissions()
        with suppress(DocbargeError):
            for path in ("", *accumulate(relative.split("/")[:-1], "{}/{}".format)):
                if not (entry := self._store.entry(path)):
                    break
                found = self.narrowed(found, path, entry)
        return found


def _rules_above(store: Store) -> Iterator[Rule]:
    if parent := store.parent():
        yield from _rules_above(parent)
        yield _rule_at(parent, "", parent.entry())


def _rule_at(store: Store, relative: str, entry: Entry | None) -> Rule:
    """What has vanished, or has no owner, admits no one."""
    if entry and entry.ownership:
        with suppress(FileNotFoundError):
            acl = store.acl(relative) if entry.ownership.has_acl else []
            return _rule(entry.ownership, tuple(acl), entry.is_folder)
    return Rule()


@lru_cache(4096)
def _rule(ownership: Ownership, acl: Sequence[str], is_folder: bool) -> Rule:
    letter, right = ("x", stat.S_IXOTH) if is_folder else ("r", stat.S_IROTH)
    is_in_mask = bool(ownership.mode >> 3 & right)  # with no ACL, this is the group's right
    listed = [entry.split(":") for entry in acl if not entry.startswith("default:")]
    entries = [(principal("user", ownership.owner), bool(ownership.mode >> 6 & right))]
    entries += [
        (principal(kind, name or ownership.group), is_in_mask and letter in rights)
        for kind, name, rights in listed or [["group", "", letter]]
        if kind == "group" or name
    ]
    return Rule.of(entries, bool(ownership.mode & right))

"""This machine's users and groups, as principals."""

import grp
import os
import pwd
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote

from docbarge.errors import UsageError
from docbarge.model.permissions import Permissions, is_user, principal


class UnknownUser(UsageError):
    pass


@dataclass(frozen=True)
class User:
    name: str
    principals: frozenset[str]  # by number and by name, since HDFS knows only names
    is_root: bool

    def may_open(self, permissions: Permissions) -> bool:
        return self.is_root or permissions.admits(self.principals)


def find_user(name: str) -> User:
    try:
        account = pwd.getpwnam(name)
    except (KeyError, ValueError):
        raise UnknownUser(f"this machine has no user {name!r}, so nothing is shown.") from None
    groups = os.getgrouplist(account.pw_name, account.pw_gid)
    named = [("uid", account.pw_uid), ("user", account.pw_name)]
    named += [pair for gid in groups for pair in (("gid", gid), ("group", group_name(gid)))]
    return User(account.pw_name, frozenset(principal(*pair) for pair in named), account.pw_uid == 0)


def groups_of(user: str) -> list[str] | None:
    """Returns the groups of a principal, or None if this machine does not know the user."""
    kind, _, name = user.partition(":")
    with suppress(UnknownUser):
        found = find_user(user_name(int(name)) if kind == "uid" else unquote(name))
        return [one for one in found.principals if not is_user(one)]
    return None


def user_name(uid: int) -> str:
    with suppress(KeyError):
        return pwd.getpwuid(uid).pw_name
    return str(uid)


def group_name(gid: int) -> str:
    with suppress(KeyError):
        return grp.getgrgid(gid).gr_name
    return str(gid)

"""Reading an NFSv4 ACL, as Linux presents it in the attribute `system.nfs4_acl` (RFC 7530, section 6)."""

import configparser
import grp
import os
import pwd
import struct
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, lru_cache

from docbarge.model.permissions import Rule, is_user, principal

_ALLOW, _DENY = 0, 1
_INHERIT_ONLY, _IS_GROUP = 0x08, 0x40
_READ_DATA, _EXECUTE = 0x01, 0x20
_ID_MAPPING = "/etc/idmapd.conf"


@lru_cache(4096)
def nfs_rule(acl: bytes, uid: int, gid: int, is_folder: bool) -> Rule:
    """Returns who may enter the folder or read the file. Where a rule cannot say that, it admits fewer.

    In NFSv4 the first entry that names a user, or one of their groups, decides.
    """
    right, decided = _EXECUTE if is_folder else _READ_DATA, dict[str, bool]()
    special = {"OWNER@": principal("uid", uid), "GROUP@": principal("gid", gid)}
    is_a_group_denied = False
    with suppress(struct.error):
        for kind, flags, rights, name in _entries(acl):
            if kind not in (_ALLOW, _DENY) or flags & _INHERIT_ONLY or not rights & right:
                continue
            if name == "EVERYONE@":
                return Rule.of(decided.items(), kind == _ALLOW)
            who = special.get(name) or _principal(name, is_group=bool(flags & _IS_GROUP))
            if kind == _DENY and not who:  # it may stand for anyone
                break
            # In a rule, one allowed group would outweigh the denied group that comes first here.
            if who and who not in decided and not (kind == _ALLOW and is_a_group_denied):
                decided[who] = kind == _ALLOW
                is_a_group_denied = is_a_group_denied or not (decided[who] or is_user(who))
    return Rule.of(decided.items(), False)


def _entries(acl: bytes) -> Iterator[tuple[int, int, int, str]]:
    (count,), at = struct.unpack_from(">I", acl), 4
    for _ in range(count):
        kind, flags, rights, length = struct.unpack_from(">4I", acl, at)
        yield kind, flags, rights, os.fsdecode(struct.unpack_from(f"{length}s", acl, at + 16)[0])
        at += 16 + length + -length % 4


def _principal(name: str, *, is_group: bool) -> str | None:
    """Returns None if this machine does not know the name. One of another domain is not a local user's."""
    kind, (short, _, domain) = "gid" if is_group else "uid", name.rpartition("@")
    if name.isdecimal():
        return principal(kind, int(name))
    for one in [name, short] if domain.lower() == _own_domain() else [name]:
        with suppress(KeyError, ValueError):
            return principal(kind, grp.getgrnam(one).gr_gid if is_group else pwd.getpwnam(one).pw_uid)
    return None


@cache
def _own_domain() -> str:
    settings = configparser.ConfigParser(strict=False, interpolation=None)
    with suppress(configparser.Error, UnicodeError):
        settings.read(_ID_MAPPING)
    return settings.get("General", "Domain", fallback="localdomain").lower()

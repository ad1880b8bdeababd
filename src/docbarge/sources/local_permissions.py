"""Reading the modes and POSIX ACLs of an archive on a disk."""

import errno
import os
import stat
import struct
import zlib
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cache, lru_cache
from typing import NamedTuple

from docbarge import users
from docbarge.permissions import Permissions, Rule, principal
from docbarge.text import escaped

_ACL = "system.posix_acl_access"
_MAX_LINKS = 40  # as in Linux
_NO_ACL = (errno.ENODATA, errno.ENOTSUP)
_NAMED_USER, _OWNING_GROUP, _NAMED_GROUP = 0x02, 0x04, 0x08


class Mode(NamedTuple):
    """All that a chmod, chown or setfacl can change on one file or folder."""

    bits: int
    uid: int
    gid: int
    acl: bytes

    @classmethod
    def read(cls, file: str | int, info: os.stat_result | None = None) -> "Mode":
        info = info or os.stat(file)
        try:
            acl = os.getxattr(file, _ACL) if hasattr(os, "getxattr") else b""
        except OSError as error:
            if error.errno not in _NO_ACL:
                raise
            acl = b""
        return cls(info.st_mode, info.st_uid, info.st_gid, acl)

    @property
    def digest(self) -> int:
        return zlib.crc32(b"%d %d %d %b" % self)

    @property
    def rule(self) -> Rule:
        """Returns who may enter the folder or read the file, as Linux decides it."""
        right = stat.S_IXOTH if stat.S_ISDIR(self.bits) else stat.S_IROTH
        mask = self.bits >> 3 & 7  # with no ACL, these are the group's rights
        # Linux does not look at an ACL whose mask is empty.
        acl = struct.iter_unpack("<HHI", self.acl[4:]) if self.acl and mask else [(_OWNING_GROUP, mask, 0)]
        entries = [(principal("uid", self.uid), bool(self.bits >> 6 & right))]
        entries += [
            (
                principal(
                    "uid" if tag == _NAMED_USER else "gid", self.gid if tag == _OWNING_GROUP else number
                ),
                bool(rights & mask & right),
            )
            for tag, rights, number in acl
            if tag in (_NAMED_USER, _OWNING_GROUP, _NAMED_GROUP)
        ]
        return Rule.of(entries, bool(self.bits & right))


class PermissionReader:
    """Works out permissions during one walk. It remembers its answers, since most files have the same."""

    def __init__(self, root: str) -> None:
        self._root, self._groups_of = root, cache(users.groups_of)
        self._user_name, self._group_name = cache(users.user_name), cache(users.group_name)
        self.narrowed, self.of_file = lru_cache(4096)(self._narrowed), lru_cache(4096)(self._of_file)

    def on_way_to(self, path: str, *, is_strict: bool = True) -> Permissions:
        """Returns the rules of the folders that lead to a path, through any links.

        Unless it is strict, it stops at the first that cannot be read.
        """
        found = Permissions()
        with nullcontext() if is_strict else suppress(OSError):
            found = self.narrowed(found, Mode.read(self._root))
            for folder in _passed(path):
                if not os.path.join(self._root, "").startswith(os.path.join(folder, "")):
                    found = self.narrowed(found, Mode.read(folder))
        return found

    def _narrowed(self, above: Permissions, mode: Mode) -> Permissions:
        return above.narrowed(mode.rule, self._groups_of)

    def _of_file(self, folder: Permissions, mode: Mode) -> tuple[str, int]:
        """Returns a file's encoded permissions, and the digest of its mode."""
        found = self.narrowed(folder, mode)
        names = escaped(self._user_name(mode.uid)), escaped(self._group_name(mode.gid))
        return Permissions(found.rules, found.is_restricted, *names).encode(), mode.digest


def _passed(path: str, depth: int = 0) -> Iterator[str]:
    """Yields each folder in which the system looks a name up, to open an absolute path."""
    folder = "/"
    for name in filter(None, path.split("/")):
        yield folder
        step = os.path.join(folder, name)
        if os.path.islink(step):
            if depth == _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), step)
            yield from _passed(os.path.join(folder, os.readlink(step)), depth + 1)
        folder = os.path.realpath(step, strict=True)

"""Reading the modes and ACLs of an archive on a disk, and of the folders above it."""

import errno
import os
import stat
import struct
import zlib
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import cache, cached_property, lru_cache
from pathlib import PurePath
from typing import NamedTuple

import psutil

from docbarge import users
from docbarge.model.permissions import Permissions, Rule, principal
from docbarge.sources.nfs_acl import nfs_rule
from docbarge.storage.paths import lies_in
from docbarge.text import escaped

_ACL, _NFS_ACL = "system.posix_acl_access", "system.nfs4_acl"
_MAX_LINKS = 40  # as in Linux
_NAMED_USER, _OWNING_GROUP, _NAMED_GROUP = 0x02, 0x04, 0x08
_SMB = ("cifs", "smb3", "smbfs")
_WITH_SERVERS_MODES = {"unix", "posix"}  # options of an SMB mount


class Mode(NamedTuple):
    """All that a chmod, chown or setfacl can change on one file or folder."""

    bits: int
    uid: int
    gid: int
    acl: bytes = b""
    on_server: Rule | None = None  # set if an NFS server may decide otherwise than the bits say

    @classmethod
    def read(cls, file: str | int, info: os.stat_result | None, *, is_on_nfs: bool) -> "Mode":
        info = info or os.stat(file)
        acl = _attribute(file, _ACL)
        mode = cls(info.st_mode, info.st_uid, info.st_gid, acl or b"")
        if acl or (acl is not None and not is_on_nfs):
            return mode
        try:
            nfs_acl = _attribute(file, _NFS_ACL)
        except PermissionError:
            return mode._replace(on_server=Rule())
        if nfs_acl:
            rule = nfs_rule(nfs_acl, mode.uid, mode.gid, stat.S_ISDIR(mode.bits))
        elif is_on_nfs and acl is None:  # the group's bits may be the mask of an ACL that is not shown
            rule = mode._replace(bits=mode.bits & (~stat.S_IRWXG | mode.bits << 3 & stat.S_IRWXG)).rule
        else:
            return mode
        return mode if rule == mode.rule else mode._replace(on_server=rule)

    @property
    def digest(self) -> int:
        return zlib.crc32(b"%d %d %d %b" % self[:4])

    @property
    def rule(self) -> Rule:
        """Returns who may enter the folder or read the file, as Linux decides it."""
        if self.on_server:
            return self.on_server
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


def _attribute(file: str | int, name: str) -> bytes | None:
    """Returns None if the file system has no such kind of attribute, and no bytes if this file has none."""
    try:
        return os.getxattr(file, name) if hasattr(os, "getxattr") else None
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.ENOTSUP):
            raise
        return b"" if error.errno == errno.ENODATA else None


class Mount(NamedTuple):
    kind: str
    options: dict[str, str]

    @property
    def hides_rules(self) -> bool:
        """Whether its modes are fixed, or only approximate the share's Windows ACLs."""
        return self.kind in _SMB and _WITH_SERVERS_MODES.isdisjoint(self.options)

    @property
    def rule(self) -> Rule:
        """Returns whom the mount itself admits. FUSE admits only the user who mounted it, by default."""
        if "user_id" in self.options and "allow_other" not in self.options:
            return Rule.of([(principal("uid", self.options["user_id"]), True)], False)
        return Rule(others=not self.hides_rules)


class PermissionReader:
    """Works out permissions during one walk. It remembers its answers, since most files have the same.

    The folders above `share_root` do not count. It is ignored if the root does not lie in it.
    """

    def __init__(self, root: str, share_root: str = "") -> None:
        self._root, self._share_root = root, share_root if lies_in(root, share_root) else ""
        self._groups_of = cache(users.groups_of)
        self._user_name, self._group_name = cache(users.user_name), cache(users.group_name)
        self.narrowed, self.of_file = lru_cache(4096)(self._narrowed), lru_cache(4096)(self._of_file)
        self._mounts = {
            disk.mountpoint: Mount(disk.fstype, dict(one.partition("=")[::2] for one in disk.opts.split(",")))
            for disk in psutil.disk_partitions(all=True)
        }
        self._on_nfs = tuple(
            os.path.join(point, "") for point, one in self._mounts.items() if one.kind in ("nfs", "nfs4")
        )

    def mounts_with_hidden_rules(self) -> list[str]:
        related = (
            point for point in self._mounts if lies_in(self._root, point) or lies_in(point, self._root)
        )
        return [point for point in related if self._mounts[point].hides_rules]

    def mode(self, path: str, info: os.stat_result | None = None, descriptor: int | None = None) -> Mode:
        """Returns the mode at a path without links, or that of the file which was opened there."""
        file = path if descriptor is None else descriptor
        return Mode.read(file, info, is_on_nfs=f"{path}/".startswith(self._on_nfs))

    def entered(self, above: Permissions, folder: str) -> Permissions:
        """Returns the permissions inside a folder, given those of the way to it."""
        if folder == self._root:
            return self._in_root
        found = self.narrowed(above, self.mode(folder))
        return found.limited(self._mounts[folder].rule) if folder in self._mounts else found

    def on_way_to(self, path: str, *, is_strict: bool = True) -> Permissions:
        """Returns the rules of the folders that lead to a path, through any links.

        Unless it is strict, it stops at the first that cannot be read.
        """
        found = Permissions()
        with nullcontext() if is_strict else suppress(OSError):
            found = self._in_root
            for folder in _passed(path):
                if not lies_in(self._root, folder):
                    found = self.entered(found, folder)
        return found

    @cached_property
    def _in_root(self) -> Permissions:
        way = [*map(str, reversed(PurePath(self._root).parents)), self._root]
        rules = [self.mode(folder).rule for folder in way[:-1] if lies_in(folder, self._share_root)]
        # Who may use the share's mount on this machine does not count either, but hidden rules do.
        rules += [
            mount.rule
            for point, mount in self._mounts.items()
            if point in way
            and (mount.hides_rules or not (self._share_root and lies_in(self._share_root, point)))
        ]
        return self.narrowed(Permissions(), self.mode(self._root)).limited(*rules)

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

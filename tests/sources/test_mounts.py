"""Permissions on mounts whose modes do not tell who may open a file. NFS, SMB and FUSE are simulated."""

import errno
import os
import pwd
import struct
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.api import Settings, extract
from docbarge.model.permissions import Permissions
from docbarge.sources import nfs_acl
from tests.making import read_records
from tests.running import Listening

ALLOW, DENY, READ, EXECUTE, GROUP, INHERIT_ONLY = 0, 1, 0x01, 0x20, 0x40, 0x08
MEMBER, GRANTED, STRANGER = {"uid:4001", f"gid:{os.getegid()}"}, {"uid:4002", "gid:9"}, {"uid:4003", "gid:9"}


def encoded(*entries):
    return struct.pack(">I", len(entries)) + b"".join(
        struct.pack(">4I", *numbers, len(name)) + name.encode() + bytes(-len(name) % 4)
        for *numbers, name in entries
    )


@pytest.fixture
def mounted(open_folder, records, monkeypatch):
    """Loads one file from a mount of this kind. Gives which of three users find it."""
    (archive := open_folder / "archive").mkdir(0o755)
    (file := archive / "a.txt").write_text("words")

    def load(kind, options="rw", *, mode=0o644, acl=None, posix=errno.ENOTSUP, reporter=None, **settings):
        def getxattr(path, name):
            if name == "system.nfs4_acl" and acl and path == str(file):
                return acl
            raise OSError(posix if "posix" in name else errno.ENOTSUP, "")

        file.chmod(mode)
        mount = SimpleNamespace(mountpoint=str(open_folder), fstype=kind, opts=options)
        monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount])
        monkeypatch.setattr(os, "getxattr", getxattr)
        extract(archive, records, settings=Settings(**settings), reporter=reporter or Listening())
        permissions = Permissions.in_record(read_records(records)["a.txt"].meta)
        return [user for user in (MEMBER, GRANTED, STRANGER) if permissions.admits(user)]

    return load


@pytest.mark.parametrize("posix", [errno.ENOTSUP, errno.ENODATA])  # it depends on the kernel
def test_a_posix_grant_behind_nfs_does_not_open_the_file_to_its_group(mounted, posix):
    acl = encoded(
        (ALLOW, 0, READ, "OWNER@"),
        (ALLOW, 0, READ, "4002"),
        (ALLOW, 0, 0, "GROUP@"),
        (ALLOW, 0, 0, "EVERYONE@"),
    )
    assert mounted("nfs4", mode=0o640, acl=acl, posix=posix) == [GRANTED]


def test_the_groups_bits_count_only_where_they_cannot_be_a_hidden_mask(mounted):
    assert mounted("nfs", mode=0o640) == []
    assert mounted("nfs", mode=0o644) == [MEMBER, GRANTED, STRANGER]
    assert mounted("nfs", mode=0o640, posix=errno.ENODATA) == [MEMBER]
    assert mounted("vfat", mode=0o640) == [MEMBER]


def test_an_smb_mount_admits_no_one_unless_it_shows_the_servers_modes(mounted, open_folder):
    assert mounted("cifs", "rw,nounix,file_mode=0755", reporter=(reporter := Listening())) == []
    assert any("hides the share's rules" in note for note in reporter.notes)
    assert mounted("cifs", "rw,cifsacl", share_root=str(open_folder / "archive")) == []
    assert mounted("smb3", "rw,posix") == [MEMBER, GRANTED, STRANGER]


def test_a_fuse_mount_admits_only_its_user_unless_it_allows_others(mounted, open_folder):
    assert mounted("fuse.sshfs", "rw,user_id=4002") == [GRANTED]
    assert len(mounted("fuse.sshfs", "rw,user_id=4002,allow_other")) == 3
    assert len(mounted("fuse.sshfs", "rw,user_id=4002", share_root=str(open_folder))) == 3


def test_only_names_of_this_machines_domain_are_its_users():
    nobody = {f"uid:{pwd.getpwnam('nobody').pw_uid}"}

    def admits(*entries):
        return nfs_acl.nfs_rule(encoded(*entries), 1, 1, False).admits(nobody)

    assert admits((ALLOW, 0, READ, f"nobody@{nfs_acl._own_domain()}"))
    assert not admits((ALLOW, 0, READ, "nobody@other.example"))
    assert not admits((DENY, 0, READ, "someone@other.example"), (ALLOW, 0, READ, "EVERYONE@"))


ENTRIES = st.tuples(
    st.sampled_from([ALLOW, DENY]),
    st.sampled_from([0, GROUP, INHERIT_ONLY]),
    st.sampled_from([READ, EXECUTE, READ | EXECUTE]),
    st.sampled_from(["OWNER@", "GROUP@", "EVERYONE@", "1", "2", "3"]),
)


@given(st.lists(ENTRIES, max_size=6), st.integers(1, 4), st.sets(st.integers(1, 3)), st.booleans())
def test_a_rule_admits_no_one_whom_the_acl_refuses(entries, uid, gids, is_folder):
    def names_user(flags, name):
        special = {"OWNER@": uid == 1, "GROUP@": 1 in gids, "EVERYONE@": True}
        return special[name] if name in special else int(name) in (gids if flags & GROUP else [uid])

    right = EXECUTE if is_folder else READ
    applying = [one for one in entries if one[2] & right and not one[1] & INHERIT_ONLY]
    may = next((kind == ALLOW for kind, flags, _, name in applying if names_user(flags, name)), False)
    rule = nfs_acl.nfs_rule(encoded(*entries), 1, 1, is_folder)
    admitted = rule.admits({f"uid:{uid}", *(f"gid:{gid}" for gid in gids)})
    assert admitted <= may if any(one[0] == DENY for one in applying) else admitted == may

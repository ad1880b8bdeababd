"""Real users and groups of this machine, which exist only while a test runs."""

import grp
import os
import pwd
import secrets
import subprocess
from contextlib import ExitStack, contextmanager

import pytest

from tests.programs import require


@contextmanager
def accounts(**groups_of):
    """Makes a user for each keyword, in the groups that its string lists. Yields the real name of each."""
    if os.geteuid() != 0:
        pytest.skip("only root can make users")
    users, groups = list(groups_of), sorted({one for some in groups_of.values() for one in some.split()})
    suffix = secrets.token_hex(3)
    names = {name: f"{name}-{suffix}" for name in [*users, *groups]}
    with ExitStack() as undo:
        for group in groups:
            _do("groupadd", names[group])
            undo.callback(_do, "groupdel", names[group])
        for user in users:
            own, *others = (names[group] for group in groups_of[user].split())
            _do("useradd", "-M", "-s", "/bin/false", "-g", own, "-G", ",".join(others), names[user])
            undo.callback(_do, "userdel", "-f", names[user])
        yield names


def _do(program, *arguments):
    subprocess.run([require(program), *arguments], check=True, timeout=60, capture_output=True)


def as_user(name):
    """Returns the keywords that make `subprocess` run a program as this user."""
    account = pwd.getpwnam(name)
    return {
        "user": account.pw_uid,
        "group": account.pw_gid,
        "extra_groups": os.getgrouplist(name, account.pw_gid),
    }


def give(path, mode, owner="root", group="root"):
    os.chown(path, pwd.getpwnam(owner).pw_uid, grp.getgrnam(group).gr_gid)
    os.chmod(path, mode)

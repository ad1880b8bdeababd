"""The user that a JVM runs as. Elasticsearch refuses to be root."""

import os
import pwd
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docbarge.errors import UsageError

SYSTEM_USER = "docbarge-sandbox"


@dataclass(frozen=True)
class Account:
    name: str
    uid: int
    gid: int

    def popen_options(self) -> dict[str, Any]:
        """Keywords that make `subprocess` run a program as this user."""
        if self.uid == os.geteuid():
            return {}
        return {"user": self.uid, "group": self.gid, "extra_groups": []}

    def chown(self, path: Path) -> None:
        """Makes this user the owner of `path`."""
        if self.uid != os.geteuid():
            os.chown(path, self.uid, self.gid, follow_symlinks=False)


CALLER = Account("you", os.geteuid(), os.getegid())


def unprivileged() -> Account:
    """Returns the current user, or for root docbarge's own account. Its ids are -1 until it is created."""
    if CALLER.uid != 0:
        return CALLER
    with suppress(KeyError):
        entry = pwd.getpwnam(SYSTEM_USER)
        return Account(entry.pw_name, entry.pw_uid, entry.pw_gid)
    return Account(SYSTEM_USER, -1, -1)


def create_unprivileged() -> Account:
    """Like `unprivileged`, but creates the account. A bare id would not do, since Hadoop needs a name."""
    if unprivileged().uid < 0:
        options = ["--system", "--user-group", "--no-create-home", "-d", "/nonexistent", "-s", "/bin/false"]
        useradd = shutil.which("useradd", path="/usr/sbin:/sbin:/usr/bin") or "useradd"
        with suppress(OSError, subprocess.SubprocessError):  # another run may be quicker
            subprocess.run([useradd, *options, SYSTEM_USER], capture_output=True, timeout=60)
    if (account := unprivileged()).uid < 0:
        raise UsageError(
            f"cannot run the sandbox as root: there is no user named {SYSTEM_USER}, and useradd did not make "
            "one. Make it, with a group of its own, or run docbarge as an ordinary user."
        )
    return account

"""The user that a JVM runs as. Elasticsearch refuses to be root."""

import os
import pwd
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from docbarge.errors import UsageError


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
    """Returns the current user, or `nobody` if the current user is root."""
    if CALLER.uid != 0:
        return CALLER
    try:
        entry = pwd.getpwnam("nobody")
    except KeyError:
        raise UsageError(
            "cannot run the sandbox as root: there is no user named nobody. "
            "Make one with `useradd --system nobody`, or run docbarge as an ordinary user."
        ) from None
    return Account(entry.pw_name, entry.pw_uid, entry.pw_gid)

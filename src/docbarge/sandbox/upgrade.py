"""Taking over a sandbox whose files belong to another system user, or that version 0.1.0 left running."""

import os

from docbarge.jvm.account import CALLER
from docbarge.report import Reporter
from docbarge.sandbox.daemon import stop_all
from docbarge.sandbox.elasticsearch.nodes import first_slots
from docbarge.sandbox.hadoop import daemons
from docbarge.sandbox.paths import ACCOUNT_FILE, SandboxPaths, write_private


def take_over(sandbox: SandboxPaths, reporter: Reporter) -> None:
    """The caller must hold the sandbox's lock. A run that is killed here is finished by the next."""
    if not sandbox.needs_upgrade:
        return
    earlier = sandbox.as_last_run()
    with reporter.step("Upgrading the sandbox"):
        daemons.stop(earlier)
        stop_all([slot.daemon for slot in first_slots(earlier)])
        if sandbox.account != CALLER:
            _change_owner(sandbox, earlier.account.uid)
        write_private(sandbox.files / ACCOUNT_FILE, b"%d" % sandbox.account.uid)


def _change_owner(sandbox: SandboxPaths, earlier: int) -> None:
    """Goes from the top down and follows no link, since the earlier user may still be changing the files."""
    for _, folders, files, parent in os.fwalk(sandbox.files):
        for name in (*folders, *files):
            if os.lstat(name, dir_fd=parent).st_uid == earlier:
                os.chown(name, sandbox.account.uid, sandbox.account.gid, dir_fd=parent, follow_symlinks=False)

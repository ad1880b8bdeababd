"""Where a data folder's sandbox keeps its files, and helpers that write them with the right permissions."""

import hashlib
import os
import pwd
import secrets
import shutil
from dataclasses import dataclass, replace
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.home import make_private
from docbarge.jvm.account import CALLER, Account, unprivileged
from docbarge.report import Reporter
from docbarge.sandbox.daemon import Daemon

# When docbarge runs as root, the daemons have their own user and cannot reach root's home, so their files
# go here. Only root can create this path, and no temporary-file cleaner empties it.
SYSTEM_FOLDER = Path("/var/lib/docbarge")
ACCOUNT_FILE = "account"  # the id of the user that the daemons' files belong to
HOME_FILE = "home"  # the data folder that the files belong to, which their folder's name does not show
ID_FILE = "id"  # the same in the data folder and among the daemons' files, if they belong together


@dataclass(frozen=True)
class SandboxPaths:
    """The paths of one data folder's sandbox, and the user that its daemons run as."""

    home: Path
    account: Account

    @classmethod
    def of(cls, home: Path) -> "SandboxPaths":
        sandbox = cls(home.resolve(), unprivileged())
        if sandbox.state.exists() and sandbox.state.stat().st_uid != CALLER.uid:
            raise UsageError(
                f"the sandbox in {sandbox.home} belongs to another user. "
                "Run docbarge as that user, or set DOCBARGE_HOME to a folder of your own."
            )
        return sandbox

    @property
    def lock(self) -> Path:
        """The lock file.

        It is outside `state`, so that a purge does not delete it while others wait for it.
        """
        return self.home / "sandbox.lock"

    @property
    def state(self) -> Path:
        """The folder with the password and the daemons' addresses. Only the caller can read it."""
        return self.home / "sandbox"

    @property
    def files(self) -> Path:
        """The folder that contains a subfolder for each daemon."""
        if self.account == CALLER:
            return self.state / "daemons"
        return SYSTEM_FOLDER / hashlib.sha256(os.fsencode(self.home)).hexdigest()[:16]

    def as_last_run(self) -> "SandboxPaths":
        """Returns the sandbox with the user that its files belong to. In version 0.1.0, root's was nobody."""
        if self.account == CALLER or not self.files.exists():
            return self
        file = self.files / ACCOUNT_FILE
        uid = int(file.read_bytes()) if file.exists() else pwd.getpwnam("nobody").pw_uid
        return replace(self, account=replace(self.account, uid=uid))

    @property
    def needs_upgrade(self) -> bool:
        return self.files.exists() and not (
            (self.files / ACCOUNT_FILE).exists() and self.as_last_run() == self
        )

    def daemon(self, name: str) -> Daemon:
        return Daemon(self.files / name, self.account)

    def prepare(self, reporter: Reporter) -> None:
        """Creates the folders. Files left by an earlier data folder at the same path are moved aside."""
        if os.pathsep in str(self.files):
            raise UsageError(
                f"cannot run the sandbox in {self.home}: Java takes no '{os.pathsep}' in a path. "
                "Set DOCBARGE_HOME to another folder."
            )
        make_private(self.state).chmod(0o700)
        used_before = (self.state / ID_FILE).exists()
        sandbox_id = self.token(ID_FILE).encode()
        owner = self.files / ID_FILE
        if owner.exists() and owner.read_bytes() == sandbox_id:
            return
        if self.account != CALLER:
            _make_system_folder()
        if self.files.exists():
            aside = self.files.rename(f"{self.files}.old-{secrets.token_hex(4)}")
            reporter.note(
                f"{self.home} is a new data folder, so its sandbox starts empty. The data of the last one "
                f"is in {aside}. `docbarge cluster discard {aside.name}` deletes it."
            )
        elif used_before:
            reporter.note(f"the sandbox of {self.home} starts empty: {self.files} does not hold its data.")
        make_traversable(self.files)
        write_private(self.files / ACCOUNT_FILE, b"%d" % self.account.uid)
        write_private(self.files / HOME_FILE, os.fsencode(self.home) + b"\n")
        write_private(owner, sandbox_id)

    def token(self, name: str) -> str:
        """A random value that is made once, and lasts as long as the data folder."""
        file = self.state / name
        if not (file.exists() and file.stat().st_size):
            write_private(file, secrets.token_hex(16).encode())
        return file.read_text(encoding="utf-8").strip()

    def purge(self) -> None:
        for folder in [*self.files.parent.glob(f"{self.files.name}*"), self.state]:
            remove(folder)


def make_traversable(folder: Path) -> Path:
    """Creates a folder that a daemon's user can traverse, but cannot list or change."""
    folder.mkdir(mode=0o711, exist_ok=True)
    folder.chmod(0o711)
    return folder


def write_private(file: Path, content: bytes) -> None:
    """Replace a file in one step, with one that only its owner can read."""
    _replace(file, content, 0o600)


def write_public(file: Path, content: bytes, mode: int = 0o644) -> None:
    """Replace a file in one step, with one that a daemon's user can read, whatever the umask."""
    _replace(file, content, mode)


def _replace(file: Path, content: bytes, mode: int) -> None:
    draft = file.with_name(f".{file.name}.new")
    with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
        stream.write(content)
        stream.flush()
        os.fsync(stream.fileno())
    draft.chmod(mode)
    draft.replace(file)


def remove(folder: Path) -> None:
    if folder.exists():
        shutil.rmtree(folder)


def _make_system_folder() -> None:
    if not SYSTEM_FOLDER.exists():
        make_traversable(SYSTEM_FOLDER)
    status = SYSTEM_FOLDER.stat()
    if status.st_uid != 0 or status.st_mode & 0o022 or not status.st_mode & 0o001:
        raise UsageError(
            f"cannot keep the sandbox in {SYSTEM_FOLDER}: all must be able to enter it, and only root to "
            "change it. Check what it holds, then give it the owner root and the mode 711."
        )

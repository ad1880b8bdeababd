"""Installs a program's folder so that it is either complete or absent."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from docbarge.sandbox.paths import remove

_STAMP = "docbarge.stamp"


@dataclass(frozen=True)
class Installation:
    """An installed program's folder, stamped with a hash of its sources to detect when it is outdated."""

    folder: Path
    sources: Sequence[Path]
    """The files in docbarge that determine the folder's content."""

    def is_current(self) -> bool:
        stamp = self.folder / _STAMP
        return stamp.exists() and stamp.read_bytes() == self._digest()

    @contextmanager
    def draft(self) -> Iterator[Path]:
        """Yields a private temporary path to build the folder at, which then replaces the installation."""
        scratch = self.folder.with_name(f"{self.folder.name}.new")
        draft = scratch / self.folder.name
        try:
            remove(scratch)
            scratch.mkdir(mode=0o700)
            yield draft
            (draft / _STAMP).write_bytes(self._digest())
            # Make everything readable despite the umask, since a daemon may run as another user. Nothing here
            # is secret.
            for path in [draft, *draft.rglob("*")]:
                path.chmod(0o755 if path.is_dir() or path.parent == draft / "bin" else 0o644)
            (self.folder / _STAMP).unlink(missing_ok=True)
            remove(self.folder)
            draft.rename(self.folder)
        finally:
            remove(scratch)

    def _digest(self) -> bytes:
        return hashlib.sha256(b"".join(source.read_bytes() for source in self.sources)).hexdigest().encode()

"""The socket that the search page listens on: a port of this machine, or a Unix socket for a proxy."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from docbarge.errors import UsageError
from docbarge.web import DEFAULT_PORT

LOOPBACK = "127.0.0.1"


def on_port(port: int | None) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return on_port(0)
        raise UsageError(f"cannot listen on port {port}: {error.strerror}. Give another --port.") from None


@contextmanager
def on_path(path: Path, group: str | None) -> Iterator[socket.socket]:
    """Listens on a Unix socket that only this user and `group` can open."""
    with socket.socket(socket.AF_UNIX) as probe:
        if os.path.lexists(path) and not (path.is_socket() and probe.connect_ex(str(path))):
            raise UsageError(f"{path} is in use. Give another --socket.")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            # It is made in a private folder, so that no one connects before it has its mode.
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".") as private:
                listener.bind(draft := os.path.join(private, "s"))
                if group:
                    shutil.chown(draft, group=group)
                os.chmod(draft, 0o660 if group else 0o600)
                os.replace(draft, path)
        except (OSError, LookupError) as error:
            why = getattr(error, "strerror", None) or error
            raise UsageError(
                f"cannot listen on {path}: {why}. Give a short path in a folder that you can write to, "
                "and a --socket-group that you belong to."
            ) from None
        try:
            yield listener
        finally:
            path.unlink(missing_ok=True)

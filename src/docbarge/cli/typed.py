"""Files that people type."""

import io
from pathlib import Path

from docbarge.charsets import decode
from docbarge.errors import UsageError


def read_typed(file: str) -> str:
    """With LF for any line end, in whatever charset an editor saved it."""
    try:
        return io.StringIO(decode(Path(file).expanduser().read_bytes()), newline=None).read()
    except OSError as error:
        raise UsageError(f"cannot read {file}: {error.strerror}.") from None

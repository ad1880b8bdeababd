"""An archive's claim on an index: which documents are its own to delete."""

from docbarge.elastic.indices import Index, Listed
from docbarge.errors import UsageError
from docbarge.records import read_exactly


def covered(index: Index | None, root: str) -> list[Listed]:
    """The listed archives that `root` answers for: itself, and those inside it."""
    listed = index.archives if index else []
    for archive in listed:
        if archive.root != root and _inside(root, archive.root):
            raise UsageError(
                f"{root} lies inside {archive.root}, which the index already holds. "
                f"Load {archive.root}, or use another --index."
            )
    return [archive for archive in listed if _inside(archive.root, root)]


def _inside(inner: str, outer: str) -> bool:
    return f"{read_exactly(inner)}/".startswith(f"{read_exactly(outer).rstrip('/')}/")

"""Which file a document stands for."""

import posixpath
import unicodedata

from docbarge.elastic.scan import RawHit
from docbarge.elastic.sources import Source
from docbarge.text import escaped

NAMING_FIELDS = ["path", "title", "folders"]


def is_full(source: Source) -> bool:
    """Whether `path` names the file. In a three-column document it is the folder, and among `folders`."""
    path, folders = str(source.get("path", "")).rstrip("/"), source.get("folders")
    return bool(path) and isinstance(folders, list) and path not in folders


def file_of(hit: RawHit) -> str:
    """Folder and file name, spelled one way. A document with neither goes by its id."""
    source = hit.get("_source", {})
    parts = [source.get("path")] if is_full(source) else [source.get("path"), source.get("title")]
    if not (path := "/".join(str(part).rstrip("/") for part in parts if part)):
        return str(hit["_id"])
    return escaped(unicodedata.normalize("NFC", posixpath.normpath(path)))

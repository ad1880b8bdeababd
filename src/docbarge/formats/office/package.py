"""Documents that are zip files: Office Open XML, OpenDocument and EPUB."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from xml.parsers import expat
from zipfile import BadZipFile, ZipFile

from docbarge.formats.api import Heartbeat, Member

# What `zipfile` raises for a damaged entry, or for compression or encryption that it does not support.
DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, UnicodeDecodeError)
# A larger part is passed to Tika without repairs.
_MAX_PART = 256 << 20

# A `.bin` is an OLE wrapper, which only Tika can open.
_EMBEDDED = re.compile(r"(word|xl|ppt)/embeddings/[^/]+(?<!\.bin)")
_PICTURE = re.compile(r"(?!Thumbnails/|docProps/).*\.(png|jpe?g|tiff?|bmp|gif|webp)", re.IGNORECASE)
# Matches real encryption. Other algorithms only obfuscate fonts.
_CIPHER = re.compile(rb"EncryptionMethod[^>]*Algorithm=.http://www\.w3\.org/")


def part(package: ZipFile, name: str) -> bytes:
    """Returns the content of a part, or b"" if it is missing, damaged or too large."""
    with suppress(KeyError, *DAMAGE):
        if package.getinfo(name).file_size <= _MAX_PART:
            with package.open(name) as stream:
                return stream.read(_MAX_PART)
    return b""


def is_locked(package: ZipFile) -> bool:
    return b"encryption-data" in part(package, "META-INF/manifest.xml") or bool(
        _CIPHER.search(part(package, "META-INF/encryption.xml"))
    )


def is_sound(package: ZipFile, beat: Heartbeat) -> bool:
    """Whether every XML part unpacks and is well formed."""
    try:
        for entry in package.infolist():
            if entry.filename.endswith(".xml") and entry.file_size:
                parser = expat.ParserCreate()
                with package.open(entry) as stream:
                    while block := stream.read(1 << 20):
                        beat()
                        parser.Parse(block)
                parser.Parse(b"", True)
    except (expat.ExpatError, ValueError, *DAMAGE):
        return False
    return True


def embedded_files(package: ZipFile) -> list[Member]:
    return list(_members(package, _EMBEDDED))


def pictures(package: ZipFile) -> list[Member]:
    return list(_members(package, _PICTURE))


def slide_order(package: ZipFile) -> list[int]:
    """Returns the position in Tika's output of each slide, in the order of the presentation.

    Tika sorts slides by their relationship ids.
    """
    ids = re.findall(rb"<(?:\w+:)?sldId\s[^>]*?\w:id=[\"']([^\"']+)", part(package, "ppt/presentation.xml"))
    places = {id: place for place, id in enumerate(sorted(ids))}
    return [places[id] for id in ids]


def replace_parts(path: str, parts: Iterable[tuple[str, bytes]]) -> None:
    """Replaces parts of a zip in place.

    It appends the new entries and drops the old ones from the directory, so that the other entries need not
    be compressed again.
    """
    with ZipFile(path, "a") as package:
        for name, content in parts:
            package.filelist.remove(package.NameToInfo.pop(name))
            package.writestr(name, content)


def _members(package: ZipFile, names: re.Pattern[str]) -> Iterator[Member]:
    for entry in package.infolist():
        if names.fullmatch(entry.filename):
            yield Member(entry.filename, partial(package.open, entry), entry.file_size, integral=True)

"""Detects a file's type from its first bytes.

The registry has its own signatures because a library's are too short to try on text: puremagic takes
"BMW sales rose" for a bitmap.
"""

import re

from docbarge.formats.registry import FILE_TYPES, TAR

_SIGNATURES = {mime: known.signature for mime, known in FILE_TYPES.items() if known.signature}
_ANY = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
_TYPES = tuple(_SIGNATURES)
_OLD_TAR = re.compile(rb"[^\x00].{99}[0-7 ]{6}[ \x000-7][ \x00].{40}([0-7 ]{6})", re.DOTALL)
_DBASE = re.compile(rb"[\x03\x30\x31\x83\x8b\xf5].[\x01-\x0c][\x01-\x1f].{28}\w.{9}\x00[A-Z]", re.DOTALL)


def type_by_signature(head: bytes) -> str:
    """Returns the type whose signature matches the first bytes, or ""."""
    match = _ANY.match(head)
    return _TYPES[match.lastindex - 1] if match and match.lastindex else ""


def binary_type(head: bytes) -> str:
    """Returns the type of a file that is known not to be text, or "".

    These signatures are so short that a text file could match them too.
    """
    if _is_old_tar(head):
        return TAR
    if _DBASE.match(head):
        return "application/x-dbf"
    import filetype  # most files never get here, and it takes 20 ms to load
    from filetype.types import ARCHIVE, AUDIO, FONT, IMAGE, VIDEO

    found = filetype.match(head, (*IMAGE, *AUDIO, *VIDEO, *FONT, *ARCHIVE))
    # filetype recognises some of the registry's types from fewer bytes, and so could mistake junk for them.
    return found.mime if found and found.mime not in _SIGNATURES else ""


def _is_old_tar(head: bytes) -> bool:
    """Detects a pre-POSIX tar by its header's checksum, since such a header has no magic string."""
    match = _OLD_TAR.match(head)
    checksum = sum(head[:148]) + 8 * ord(" ") + sum(head[156:512]) if match else 0
    return match is not None and match[1].strip().lstrip(b"0") == b"%o" % checksum

"""Decoding bytes to text. The charset is detected with chardet."""

import codecs
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

_BLOCK = 1 << 20
# Matches long runs of ASCII, such as markup, which are shortened before detection. They say nothing about the
# charset, and would outweigh a few non-ASCII words. An even number of bytes is removed, so that UTF-16 stays
# aligned.
_LONG_ASCII = re.compile(rb"([\t-\r -~]{4})(?:[\t-\r -~]{4}){4,}(?=[\t-\r -~]{4})")
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "iso2022_jp")
_COMMON = ("cp1252", "cp932")
_RARER = tuple(
    """
    cp1250 cp1251 cp1253 cp1254 cp1255 cp1256 cp1257 koi8_r cp874 euc_jp gb18030 cp949 big5
""".split()
)
# The rarer charsets are considered only from this many non-ASCII bytes, since a few fit any code page.
_ENOUGH_FOR_RARER = 20
# Declared charsets that are ignored, because programs declare them when they do not know the real one.
_IGNORED_LABELS = (None, "ascii", "iso8859-1", "cp1252", *_UNICODE)


def charset_of(content: bytes, claimed: str = "") -> str:
    """Detects the charset of `content`.

    `claimed` is the charset that a mail header or a meta tag declares. Unicode is detected regardless of it.
    """
    import chardet.registry  # imported late, since a run over PDFs never needs it

    named = (
        chardet.registry.lookup_encoding(claimed.strip("\"' ")) if claimed and claimed.isprintable() else None
    )
    is_enough = len(content) - len(content.decode("ascii", "ignore")) >= _ENOUGH_FOR_RARER
    unclaimed = _COMMON + _RARER if is_enough else _COMMON
    likely = unclaimed if named in _IGNORED_LABELS else (str(named),)
    found = chardet.detect(
        # chardet takes a log with a terminal's colour codes for binary data.
        _LONG_ASCII.sub(rb"\1", content.replace(b"\x1b[", b"  ")),
        max_bytes=len(content) + 1,
        include_encodings=_UNICODE + likely,
        no_match_encoding=likely[0],
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def best_charset(content: bytes, candidates: Sequence[str]) -> str:
    import chardet

    found = chardet.detect(
        content,
        include_encodings=candidates,
        no_match_encoding=candidates[0],
        prefer_superset=True,
        compat_names=False,
    )
    return found["encoding"] or candidates[0]


def decode(content: bytes, claimed: str = "") -> str:
    return content.decode(charset_of(content, claimed), "replace")


def decode_blocks(file: BinaryIO, claimed: str = "") -> Iterator[str]:
    """Yields the text of a file of any size, one block at a time."""
    # Try UTF-8 first, since decoding is faster than detection. Each block is extended to the end of its line,
    # so that it does not end in the middle of a character.
    with suppress(UnicodeDecodeError):
        while b"\0" not in (block := file.read(_BLOCK) + file.readline(_BLOCK)) and b"\x1b$" not in block:
            if not block:
                return
            yield block.removeprefix(codecs.BOM_UTF8).decode()
    block += file.read(_BLOCK)  # the first such byte may be near the block's end
    decoder = codecs.getincrementaldecoder(charset_of(block, claimed))("replace")
    while block:
        yield decoder.decode(block)
        block = file.read(_BLOCK)
    yield decoder.decode(b"", final=True)

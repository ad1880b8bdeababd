"""Where a charset's label must be believed, because the bytes cannot tell."""

import re
from contextlib import suppress

from docbarge.extract.charsets import decode

_SEVEN_BIT = re.compile(r"utf-7|iso-2022-kr|hz-gb-2312", re.IGNORECASE)
_WESTERN = re.compile(r"iso.?8859.?1|latin.?1", re.IGNORECASE)  # what is called so is Windows-1252


def long_text(content: bytes, charset: str) -> str:
    """Some charsets look like ASCII. Exchange writes its delivery reports in one."""
    if content.isascii() and (seven_bit := _SEVEN_BIT.search(charset)):
        return content.decode(seven_bit[0], "replace")
    return decode(content, charset)


def short_text(content: bytes, charset: str) -> str:
    """A few letters fit any code page."""
    if charset and not content.isascii():
        for codec in ("utf-8", "cp1252" if _WESTERN.fullmatch(charset) else charset):
            with suppress(LookupError, ValueError):
                return content.decode(codec)
    return long_text(content, charset)

"""Decodes the names in an archive that does not say which code page its maker used."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from docbarge.charsets import best_charset

_WESTERN = "cp850"
_OTHERS = ("cp866", "cp1251", "cp932", "gb18030", "big5", "cp949", "cp737", "cp862", "cp874", "cp720")
_SAMPLE = 64 << 10
_MAX_ACCENTED = 0.4  # of a Western name's letters


def name_decoder(names: Iterable[bytes]) -> Callable[[bytes], str]:
    """Returns a decoder for these names. They are judged together, since one is too short to tell by."""
    sample = bytearray()
    for name in names:
        if len(sample) < _SAMPLE and not _is_utf8(name):
            sample += name + b"\n"
    charset = _WESTERN if _looks_western(sample.decode(_WESTERN)) else best_charset(bytes(sample), _OTHERS)

    def decoded(name: bytes) -> str:
        # macOS and Linux write UTF-8 without saying so.
        for codec in ("utf-8", charset):
            with suppress(UnicodeDecodeError):
                return name.decode(codec)
        return name.decode(_WESTERN)

    return decoded


def _is_utf8(name: bytes) -> bool:
    return name.decode(errors="ignore").encode() == name


def _looks_western(text: str) -> bool:
    """chardet is not asked, because it takes a few accented letters for Chinese."""
    unusual = [character for character in text if not character.isascii()]
    return (
        all(character.isalpha() or character in "°§£«»´" for character in unusual)
        and len(unusual) <= _MAX_ACCENTED * sum(map(str.isalpha, text))
        and not re.search("[à-ÿ][A-ZÀ-Þ][à-ÿ]", text)
    )

"""Decodes the names in an archive that does not say which code page its maker used."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import pairwise

from docbarge.charsets import best_charset

_LATIN = ("cp850", "cp852", "cp857")
_OTHERS = ("cp866", "cp1251", "cp932", "gb18030", "big5", "cp949", "cp737", "cp862", "cp874", "cp720")
_SAMPLE = 64 << 10
_MAX_ACCENTED = 0.4  # of a Latin name's letters
_SIGNS = "°§£«»´²³½®©¿¡±×"


def name_decoder(names: Iterable[bytes]) -> Callable[[bytes], str]:
    """Returns a decoder for these names. They are judged together, since one is too short to tell by."""
    sample = bytearray()
    for name in names:
        if len(sample) < _SAMPLE and not _is_utf8(name):
            sample += name + b"\n"
    # chardet is asked last, because it takes a few accented letters for Chinese.
    latin = (codec for codec in _LATIN if _looks_latin(sample.decode(codec, "replace")))
    charset = next(latin, None) or best_charset(bytes(sample), _OTHERS)

    def decoded(name: bytes) -> str:
        # macOS and Linux write UTF-8 without saying so.
        for codec in ("utf-8", charset):
            with suppress(UnicodeDecodeError):
                return name.decode(codec)
        return name.decode(_LATIN[0])

    return decoded


def _is_utf8(name: bytes) -> bool:
    return name.decode(errors="ignore").encode() == name


def _looks_latin(text: str) -> bool:
    unusual = [character for character in text if not character.isascii()]
    in_long_runs = sum(map(len, re.findall(r"[^\0-\x7f]{3,}", text)))
    has_misplaced_capital = any(
        before.islower() and after.isupper() and not after.isascii() for before, after in pairwise(text)
    )
    return (
        all((character.isalpha() and character != "ƒ") or character in _SIGNS for character in unusual)
        and len(unusual) <= _MAX_ACCENTED * sum(map(str.isalpha, text))
        and 2 * in_long_runs <= len(unusual)
        and not has_misplaced_capital
        and not re.search("[a-z][²³½®©±×º][a-z]", text)
    )

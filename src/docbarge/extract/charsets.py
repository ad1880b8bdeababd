"""From bytes to text."""

import codecs
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

_BLOCK = 1 << 20
_HEAD = 16 << 10
_SAMPLE = 2 << 10
_MARKS = {
    codecs.BOM_UTF32_LE: "utf_32",
    codecs.BOM_UTF32_BE: "utf_32",
    codecs.BOM_UTF16_LE: "utf_16",
    codecs.BOM_UTF16_BE: "utf_16",
}
# The other control codes occur in logs, manuals and exports.
_CONTROLS = bytes([*range(7), *range(0x10, 0x1A)])
_NO_CHARACTER = re.compile("[\0-\6\x10-\x19\ue000-\uf8ff\ufffd-\uffff]")
_LONG_ASCII = re.compile(rb"(?<=[\0-\x7f]{8})[\0-\x7f]{8,}(?=[\0-\x7f]{8})")
_WHOLE_CHARACTERS = re.compile(rb".*[\0-/<>]", re.DOTALL)

# Programs write the second of each pair and call it the first.
_MEANT = {
    **dict.fromkeys(("shift_jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk", "x-gbk"), "gb18030"),
    **dict.fromkeys(("tis-620", "windows-874"), "cp874"),
    "unicode-1-1-utf-7": "utf-7",
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-9": "cp1254",
    "iso-8859-8-i": "cp1255",
    # These are what a program says when it does not know.
    **dict.fromkeys(("ascii", "iso8859-1", "cp1252", "utf-8", "utf-16", "utf-16-le", "utf-16-be"), ""),
}
_SEVEN_BIT = ("utf-7", "hz", "iso2022_kr")
# Two Japanese characters in a row, other than those that are also Western quotes around a letter.
_SHIFT_JIS = re.compile(
    rb"[\x81-\x83\x88-\x90][@-\xfc][\x81-\x9f]"
    rb"|[\x81-\x9f][@-\xfc][\x81-\x83\x88-\x90]|(?:[\x91-\x98][\x80-\xfc]){2}"
)
_WIDE_KANA = re.compile(rb"(?:[A-\xfc]0){3}|(?:0[A-\xfc]){3}")
_CODE_PAGES = [
    *("cp932", "euc_jp", "gb18030", "cp949", "cp950", "cp874", "koi8_r"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1255", "cp1256"),
]
# Fewer bytes beyond ASCII than this fit any code page.
_ENOUGH_TO_RANK = 20
# How much disorder charset-normalizer lets pass: its default, and where something speaks for the charset.
_STRICT, _LENIENT = 0.2, 0.6


def decode(content: bytes, claimed: str = "") -> str:
    """`claimed` is the charset that a mail or a meta tag names. It may be wrong."""
    return content.decode(_charset(content, claimed), "replace")


def decode_blocks(file: BinaryIO, claimed: str = "") -> Iterator[str]:
    """The text of a file of any size, piece by piece."""
    decoder = None
    while block := file.read(_BLOCK):
        if decoder is None:
            block += file.readline(_BLOCK)  # its only accent may be cut in two
            charset = _charset(block, claimed)
            if charset == "utf_8_sig" and block.isascii():
                yield block.decode("ascii")  # the first accent will tell
                continue
            decoder = codecs.getincrementaldecoder(charset)("replace")
        yield decoder.decode(block)
    if decoder:
        yield decoder.decode(b"", final=True)


def text_sample(head: bytes) -> str | None:
    """The start of a text, with only its ASCII sure to be right. None if the bytes are not text."""
    head = head[:_HEAD]
    if charset := _wide_charset(head):
        return head.decode(charset, "ignore")
    is_text = _has_few_controls(head) or _is_damaged_text(head)
    return head.removeprefix(codecs.BOM_UTF8).decode("latin-1") if is_text else None


def _has_few_controls(head: bytes) -> bool:
    if b"\0" in head:  # a crash or a fixed record length leaves runs of NUL in a text
        head = re.sub(rb"\0{16,}", b"", head)
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return bool(head) and controls * 100 <= len(head)


def _is_damaged_text(head: bytes) -> bool:
    """It starts as text, unlike a binary format that is full of names."""
    text = head.decode("utf-8", "replace")
    first = _NO_CHARACTER.search(text)
    return first is not None and first.start() > 3 and len(_NO_CHARACTER.findall(text)) * 8 <= len(text)


def _wide_charset(head: bytes) -> str:
    """UTF-16 or UTF-32, or nothing. This decides what is text at all, so it runs on every file."""
    marked = next((charset for mark, charset in _MARKS.items() if head.startswith(mark)), "")
    is_japanese = _WIDE_KANA.search(head, 0, 64) and not (head.isascii() or _is_utf8(head))
    if not (marked or is_japanese) and _has_few_controls(head):
        return ""
    # The letters of a script share their high byte, and that of ASCII is 0.
    even, odd = len(set(head[::2])), len(set(head[1::2]))
    is_little = odd - head[1::2].count(0) <= even - head[::2].count(0)
    charset = marked or ("utf_16_le" if is_little else "utf_16_be")
    text = codecs.getincrementaldecoder(charset)("replace").decode(head).rstrip("\0")
    is_spaced = 2 * (text.count(" ") + text.count("\n")) > head.count(b" ") + head.count(b"\n")
    is_likely = marked or is_spaced or is_japanese or 2 * min(even, odd) <= max(even, odd)
    return charset if is_likely and len(_NO_CHARACTER.findall(text)) * 100 <= len(text) else ""


def _charset(content: bytes, claimed: str) -> str:
    if wide := _wide_charset(content[:_HEAD]):
        return wide
    if content.isascii():
        if b"\x1b$B" in content or b"\x1b$@" in content:
            return "iso2022_jp_ext"
        return meant if claimed and (meant := _meant(claimed)) in _SEVEN_BIT else "utf_8_sig"
    return "utf_8_sig" if _is_utf8(content) else _code_page(content, claimed)


def _is_utf8(content: bytes) -> bool:
    """charset-normalizer rules out UTF-8 for one stray byte, which would garble all the rest."""
    text, used = codecs.utf_8_decode(content, "ignore", False)  # the last character may be cut short
    stray = used - len(text.encode())
    return not text.isascii() and 2 * stray <= len(text) - len(text.encode("ascii", "ignore"))


def _code_page(content: bytes, claimed: str) -> str:
    from charset_normalizer import from_bytes  # few files get here, and it takes 25 ms to load

    sample = _sample(content)
    for charsets, threshold in _candidates(sample, _meant(claimed)):
        matches = from_bytes(
            sample,
            steps=1,
            chunk_size=len(sample),
            threshold=threshold,
            cp_isolation=charsets,
            preemptive_behaviour=False,
            enable_fallback=False,
        )
        if (best := matches.best()) is not None:
            return best.encoding
    return "cp1252"


def _candidates(sample: bytes, claimed: str) -> Iterator[tuple[list[str], float]]:
    """The likeliest first, each alone. Ranked against all, Windows-1252 loses on a third of short texts."""
    is_enough = len(sample) - len(sample.decode("ascii", "ignore")) >= _ENOUGH_TO_RANK
    if claimed:
        yield [claimed], _LENIENT if is_enough else math.inf
    if _SHIFT_JIS.search(sample):
        yield ["cp932"], _LENIENT
    if is_enough:
        yield ["cp1252"], _STRICT
        yield _CODE_PAGES, _STRICT


def _sample(content: bytes) -> bytes:
    """What tells code pages apart. Left to itself, the library may look only at markup."""
    sample = _LONG_ASCII.sub(b" ", content)
    whole = _WHOLE_CHARACTERS.match(sample, 0, _SAMPLE) if len(sample) > _SAMPLE else None
    return whole[0] if whole and not whole[0].isascii() else sample[:_BLOCK]


def _meant(claimed: str) -> str:
    claimed = claimed.strip("\"' ").lower()
    with suppress(LookupError, ValueError):
        claimed = codecs.lookup(claimed).name
    return _MEANT.get(claimed, claimed)

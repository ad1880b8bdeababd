"""From bytes to text."""

import codecs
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
_LONG_ASCII = re.compile(rb"(?<=[\0-\x7f]{16})[\0-\x7f]{16,}(?=[\0-\x7f]{16})")
_WHOLE_CHARACTERS = re.compile(rb".*[\0-/<>]", re.DOTALL)

# Programs write the second of each pair and call it the first.
_MEANT = {
    **dict.fromkeys(("shift_jis", "x-sjis", "windows-31j"), "cp932"),
    **dict.fromkeys(("gb2312", "gbk", "x-gbk"), "gb18030"),
    **dict.fromkeys(("tis-620", "windows-874"), "cp874"),
    "euc_kr": "cp949",
    "big5": "cp950",
    "iso8859-9": "cp1254",
    "iso-8859-8-i": "cp1255",
    # These are what a program says when it does not know.
    **dict.fromkeys(("ascii", "iso8859-1", "cp1252", "utf-8", "utf-16", "utf-16-le", "utf-16-be"), ""),
}
# A few accents fit a dozen code pages equally well. So the most used ones are tried first, each alone.
_ROUNDS = (
    (["cp1252"], 0.2),
    (["cp932", "euc_jp", "gb18030", "cp949", "cp950", "cp1250", "cp1251", "cp1253", "cp1255", "cp1256"], 0.2),
    (["cp1252", "cp932", "koi8_r", "cp866", "cp850", "mac_roman", "cp874", "utf_16_le", "utf_16_be"], 10.0),
)
_CLAIM_THRESHOLD = 0.6


def decode(content: bytes, claimed: str = "") -> str:
    """`claimed` is the charset that a mail or a meta tag names. It may be wrong."""
    return content.decode(_charset(content, claimed), "replace")


def decode_blocks(file: BinaryIO, claimed: str = "") -> Iterator[str]:
    """The text of a file of any size, piece by piece."""
    decoder = None
    while block := file.read(_BLOCK):
        if decoder is None:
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
    return head.removeprefix(codecs.BOM_UTF8).decode("latin-1") if _has_few_controls(head) else None


def _has_few_controls(head: bytes) -> bool:
    if b"\0" in head:  # a crash or a fixed record length leaves runs of NUL in a text
        head = re.sub(rb"\0{16,}", b"", head).removesuffix(b"\0")
    controls = len(head) - len(head.translate(None, _CONTROLS))
    return bool(head) and controls * 100 <= len(head)


def _wide_charset(head: bytes) -> str:
    """UTF-16 or UTF-32, or nothing. This decides what is text at all, so it runs on every file."""
    marked = next((charset for mark, charset in _MARKS.items() if head.startswith(mark)), "")
    if not marked and _has_few_controls(head):
        return ""
    # The letters of a script share their high byte.
    even, odd = len(set(head[::2])), len(set(head[1::2]))
    charset = marked or ("utf_16_le" if odd <= even else "utf_16_be")
    text = codecs.getincrementaldecoder(charset)("replace").decode(head).rstrip("\0")
    is_likely = marked or "\n" in text or " " in text or min(even, odd) * 2 <= len(text)
    return charset if is_likely and len(_NO_CHARACTER.findall(text)) * 100 <= len(text) else ""


def _charset(content: bytes, claimed: str) -> str:
    if wide := _wide_charset(content[:_HEAD]):
        return wide
    if content.isascii():
        return "iso2022_jp_ext" if b"\x1b$B" in content or b"\x1b$@" in content else "utf_8_sig"
    return "utf_8_sig" if _is_utf8(content) else _code_page(content, claimed)


def _is_utf8(content: bytes) -> bool:
    """charset-normalizer rules out UTF-8 for one stray byte, which would garble all the rest."""
    text = content.decode("utf-8", "ignore")
    stray = len(content) - len(text.encode())
    return not stray or 2 * stray <= len(text) - len(text.encode("ascii", "ignore"))


def _code_page(content: bytes, claimed: str) -> str:
    from charset_normalizer import from_bytes  # few files get here, and it takes 25 ms to load

    sample = _sample(content)
    claim = _meant(claimed)
    for charsets, threshold in (([claim], _CLAIM_THRESHOLD), *_ROUNDS) if claim else _ROUNDS:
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

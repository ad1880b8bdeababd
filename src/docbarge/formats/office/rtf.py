"""Checks an RTF file for truncation, and repairs it before Tika reads it."""

import re

_ASIDE = re.compile(rb"(?<!\\)\{\s*(?:\\\*\s*)?\\(?:footnote|shptxt)(?![a-z])")
# Matches one token of the header: white space, a control word other than a Unicode character, or the start of
# a group that is neither a field nor formatted text. Formatted text is recognised by its short control words.
_HEADER = re.compile(
    rb"[\s\0]+|\\(?!u-?\d)(?P<word>[a-z]+)-?\d*|(?P<group>\{\s*\\(?!field|pard|plain)(?:\*|upr|[a-z]{4}))",
    re.IGNORECASE,
)
_BODY_WORDS = (b"par", b"pard", b"plain", b"sectd", b"htmlrtf")
_BRACE = re.compile(rb"\\bin(\d{1,12}) ?|\\[\\{}]|[{}]")


def is_rtf(head: bytes) -> bool:
    return head.startswith(b"{\\rt")


def is_cut_short(rtf: bytes) -> bool:
    # Counting braces is much faster than parsing the groups, and is enough for nearly every file.
    is_balanced = rtf.count(b"{") == rtf.count(b"}") and rtf.rstrip(b"\0 \r\n").endswith(b"}")
    return not is_balanced and _group_end(rtf, 0) is None


def repaired(rtf: bytes) -> bytes:
    return _with_asides_last(_with_first_paragraph(rtf))


def _with_first_paragraph(rtf: bytes) -> bytes:
    """Inserts a paragraph command after the header if there is none.

    Tika drops all text before the first paragraph command, and simple programs do not write one.
    """
    position = 1
    while token := _HEADER.match(rtf, position):
        if token["word"] in _BODY_WORDS:
            return rtf
        position = (token["group"] and _group_end(rtf, position)) or token.end()
    return b"".join([rtf[:position], b"\\pard ", rtf[position:]])


def _with_asides_last(rtf: bytes) -> bytes:
    """Moves footnotes and text boxes to paragraphs at the end of the document.

    In their original place, Tika would skip them or join their words to the surrounding text.
    """
    kept, asides, position = [], [], 0
    while (aside := _ASIDE.search(rtf, position)) and (end := _group_end(rtf, aside.start())):
        kept += [rtf[position : aside.start()], b"{ }"]
        asides += [b"{\\par ", rtf[aside.end() : end]]
        position = end
    if not asides:
        return rtf
    rest, brace, tail = rtf[position:].rpartition(b"}")
    return b"".join([*kept, rest, *asides, brace, tail])


def _group_end(rtf: bytes, position: int) -> int | None:
    depth = 0
    while token := _BRACE.search(rtf, position):
        position = token.end() + int(token[1] or 0)
        depth += (token[0] == b"{") - (token[0] == b"}")
        if not depth:
            return position
    return None

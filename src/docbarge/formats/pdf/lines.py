"""Builds lines of text from the positions of glyphs, where the order in which they are drawn misleads.

A PDF draws Arabic and Hebrew from left to right, puts a vowel mark wherever it looks right, and spreads the
letters of a heading as widely as words.
"""

import math
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, repeat
from statistics import median_low

# The contents of a character class. It leaves out Arabic's digits, which run from left to right.
RIGHT_TO_LEFT = "\u0590-\u065f\u066d-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"

# All in ems.
_WORD_GAP = 0.13
_LINE_GAP = 0.7
_SAME_PLACE = 0.06

_MAX_TOUCHING = 0.15  # of spread letters, which kerning may bring together

_is_right_to_left = re.compile(f"[{RIGHT_TO_LEFT}]").search
# These match the direction of each glyph: R, L, N for a digit, s for a separator in a number, and a space.
_NUMBER = "N+(?:sN+)*"
_LEFT_TO_RIGHT_RUN = re.compile(rf"(?:{_NUMBER}s?)?L(?:[LNs ]*[LN])?|{_NUMBER}")
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[RNs ]*R)?")
# A tatweel stretches the join between two letters, and may be drawn partly as a rule.
_GAP_AT_TATWEEL = re.compile("(?<=\u0640) +(?=[\u0620-\u06d3])|(?<=[\u0620-\u06d3]) +(?=\u0640)")
# A bracket's glyph shows which way it faces, and not whether it opens or closes.
_TURNED_BRACKET = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\w)[(\[](?!\w)")


@dataclass(slots=True)
class Glyph:
    """One or more characters that are drawn as a unit. Positions are measured along and across its line."""

    text: str  # in reading order
    left: float
    right: float
    baseline: float
    size: float
    spaced_from: "Glyph | None" = None  # the glyph before it, if there is certainly a space between them


def lines_of(glyphs: Iterable[Glyph]) -> list[str]:
    """Returns the lines in reading order, given glyphs that come line by line."""
    lines: list[list[Glyph]] = []
    first = last = last_size = math.inf  # baselines
    for glyph in glyphs:
        if (baseline := glyph.baseline) != last:
            reach = _LINE_GAP * max(glyph.size, last_size)
            if not lines or (
                min(abs(baseline - first), abs(baseline - last)) > reach and _direction(glyph.text) != "M"
            ):
                lines.append([])
                first = baseline
            if _direction(glyph.text) != "M" or first == baseline:
                last, last_size = baseline, glyph.size
        lines[-1].append(glyph)
    directions = [[_direction(glyph.text) for glyph in line] for line in lines]
    is_from_the_right = sum(some.count("R") - some.count("L") for some in directions) > 0
    return list(map(_in_reading_order, lines, directions, repeat(is_from_the_right)))


def without_letter_spacing(glyphs: Sequence[Glyph]) -> tuple[str, float]:
    """Returns the words of a stretch whose letters may be spread, and the room between them in ems."""
    letters = [glyph for glyph in glyphs if not glyph.text.isspace()]
    if len(letters) < 0.7 * len(glyphs):  # the spacing is done with spaces, so they do not mark the words
        glyphs = letters
    gaps = [(after.left - before.right) / after.size for before, after in pairwise(glyphs)]
    if not gaps:
        return "", 0
    # If letters touch, these are ordinary short words, as in "il y a un".
    is_spread = sum(gap < _SAME_PLACE for gap in gaps) < _MAX_TOUCHING * len(gaps)
    usual = median_low(gaps) if is_spread else 0
    spaces = ["", *(" " * (gap > usual + _WORD_GAP) for gap in gaps)]
    text = "".join(space + glyph.text for space, glyph in zip(spaces, glyphs, strict=True))
    return " ".join(text.split()), usual


def _with_spaces(glyphs: Sequence[Glyph]) -> list[str]:
    before = glyphs[0]
    pieces, reached = [before.text], before.right
    for glyph in glyphs[1:]:
        if glyph.text == " " and glyph.left < before.left:
            continue  # a space from another font is drawn after the words that it stands between
        is_near = -3 <= (glyph.left - reached) / glyph.size <= _WORD_GAP
        if (not is_near or glyph.spaced_from is before) and _direction(glyph.text) != "M":
            pieces.append(" ")
            reached = glyph.right
        elif glyph.right > reached:
            reached = glyph.right
        pieces.append(glyph.text)
        before = glyph
    return pieces


def _in_reading_order(line: list[Glyph], directions: list[str], is_from_the_right: bool) -> str:
    if "R" not in directions:
        return "".join(_with_spaces(line))
    pieces = _with_spaces(_from_left_to_right(line, directions))
    shown = "".join(map(_direction, pieces))
    has_both_ends = shown.strip("Ns ")[:1] == shown.strip("Ns ")[-1:] == "R"
    is_all_reversed = is_from_the_right or has_both_ends or shown.count("R") >= shown.count("L")
    for start, end in (
        [(0, len(shown))] if is_all_reversed else map(re.Match.span, _RIGHT_TO_LEFT_RUN.finditer(shown))
    ):
        for run in _LEFT_TO_RIGHT_RUN.finditer(shown, start, end):
            pieces[run.start() : run.end()] = reversed(pieces[run.start() : run.end()])
        pieces[start:end] = reversed(pieces[start:end])
    text = _GAP_AT_TATWEEL.sub("", "".join(pieces))
    return _TURNED_BRACKET.sub(lambda bracket: ")(]["["()[]".index(bracket[0])], text)


def _from_left_to_right(line: list[Glyph], directions: list[str]) -> list[Glyph]:
    """Sorts a line, drops what is drawn twice to look bold, and joins each mark to its letter."""
    marks, others = list[Glyph](), line
    if "M" in directions:
        marks = [glyph for glyph, direction in zip(line, directions, strict=True) if direction == "M"]
        others = [glyph for glyph, direction in zip(line, directions, strict=True) if direction != "M"]
    # Persian's non-joiner is drawn as a space that takes no room.
    if spaces := [glyph for glyph in others if glyph.text == " "]:
        starts = {round(10 * glyph.left) for glyph in others if glyph.text != " "}
        for glyph in spaces:
            if round(10 * glyph.left) in starts:
                glyph.text, glyph.right = "\u200c", glyph.left
    # Sort by a point near the start, since letters may overlap, and a tail may reach under the whole word.
    others = sorted(others, key=lambda glyph: glyph.left + min(glyph.right, glyph.left + glyph.size / 2))
    letters = others[:1] + [
        glyph
        for before, glyph in pairwise(others)
        if glyph.text != before.text or glyph.left - before.left > _SAME_PLACE * glyph.size
    ]
    borders = [(before.right + after.left) / 2 for before, after in pairwise(letters)] if marks else []
    for mark in marks:
        letters[bisect_right(borders, (mark.left + mark.right) / 2)].text += mark.text
    return letters


@cache
def _direction(text: str) -> str:
    """Returns a glyph's letter for the patterns above, or M if it is only a combining mark."""
    if all(unicodedata.category(character) == "Mn" for character in text):
        return "M"
    if any(map(str.isalpha, text)):
        return "R" if _is_right_to_left(text) else "L"
    return "N" if text.isdecimal() else "s" if text in ".,:/-\u066b\u066c" else " "

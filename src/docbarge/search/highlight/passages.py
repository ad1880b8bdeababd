"""Choosing the passage of a text that a hit shows."""

import re
from collections.abc import Sequence

from docbarge.query.words import Span

LENGTH = 200
_LEAD = 70  # characters of context before the first match
_MATCHES_TRIED = 200


def best_passage(text: str, matches: Sequence[Span]) -> Span:
    """Returns the span of the snippet: the first passage found with the most distinct words of the query."""
    first, last = _densest(text, matches) if matches else (0, 0)
    lead = text[max(0, first - _LEAD) : first]
    if sentence := re.match(r".*[.!?。] +", lead):
        lead = lead[sentence.end() :]
    elif first > _LEAD:
        lead = lead.partition(" ")[2].lstrip() if " " in lead else lead
    start = first - len(lead)
    tail = text[last : max(last, start + LENGTH)]
    if last + len(tail) < len(text) and (whole := re.match(r".*[.!?。](?= )|.*\S(?= )", tail)):
        tail = whole[0]
    return start, last + len(tail)


def _densest(text: str, matches: Sequence[Span]) -> Span:
    words = [text[start:end].lower() for start, end in matches]
    by_word: dict[str, list[int]] = {}
    for number, word in enumerate(words):
        by_word.setdefault(word, []).append(number)
    # A passage with all the words must contain the rarest one, so matches of rare words are tried first.
    rare_first = [number for found in sorted(by_word.values(), key=len) for number in found][:_MATCHES_TRIED]
    best, most = matches[0], 0
    for number in rare_first:
        low = high = number
        while low and matches[number][1] - matches[low - 1][0] <= LENGTH // 2:
            low -= 1
        while high + 1 < len(matches) and matches[high + 1][1] - matches[low][0] <= LENGTH - _LEAD:
            high += 1
        if (count := len(set(words[low : high + 1]))) > most:
            best, most = (matches[low][0], matches[high][1]), count
        if most == len(by_word):
            break
    return best

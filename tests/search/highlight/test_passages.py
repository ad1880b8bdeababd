import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.search.highlight.passages import LENGTH, best_passage


def passage(text, pattern="pilot|buoy"):
    start, end = best_passage(text, [match.span() for match in re.finditer(pattern, text, re.IGNORECASE)])
    return text[start:end]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Fog came. The pilot left. " + "x" * 300, "The pilot left."),
        ("Pilot, pilot. " * 900 + "x " * 200 + "End. A buoy for the pilot.", "A buoy for the pilot."),
        ("No match here. " + "y" * 300, "No match here."),
        ("", ""),
    ],
    ids=len,
)
def test_a_passage_starts_and_ends_with_a_sentence_and_holds_the_most_words(text, expected):
    assert passage(text) == expected


@given(st.lists(st.sampled_from(["pilot", "buoy", " ", "  ", ". ", "語" * 150, "word "]), max_size=80))
def test_a_passage_is_short_and_holds_a_match_if_there_is_one(pieces):
    shown = passage(text := "".join(pieces))
    assert len(shown) <= LENGTH
    assert bool(re.search("pilot|buoy", shown)) == bool(re.search("pilot|buoy", text))

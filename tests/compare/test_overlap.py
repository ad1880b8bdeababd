import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.compare.queries import rank_biased_overlap

RANKINGS = st.lists(st.integers(0, 30), unique=True, max_size=25)


@pytest.mark.parametrize(
    ("a", "b", "p", "expected"),
    [
        ("abc", "abc", 0.9, 1),
        ("abc", "xyz", 0.9, 0),
        ("", "", 0.9, 1),
        ("a", "", 0.9, 0),
        ("ab", "ba", 0.9, 0.9),  # all but the first rank's weight, 1 - p
        ("abc", "acb", 0.9, 0.955),  # less half of the second rank's weight, 0.09
        ("abc", "abx", 0.5, 0.5 + 0.25 + 0.25 * 2 / 3),
        ("a", "abc", 0.9, 1),  # a ranking that ends is taken to go on agreeing
        ("ax", "abx", 0.5, 0.5 + 0.25 / 2 + 0.25 * (2 + 0.5) / 3),
    ],
)
def test_known_values(a, b, p, expected):
    assert rank_biased_overlap(a, b, p) == pytest.approx(expected)


def test_a_swap_at_the_top_costs_more_than_one_at_the_bottom():
    assert rank_biased_overlap("abcde", "bacde") < rank_biased_overlap("abcde", "abced") < 1


@given(RANKINGS, RANKINGS)
def test_it_is_symmetric_and_between_0_and_1(a, b):
    assert 0 <= rank_biased_overlap(a, b) == rank_biased_overlap(b, a) <= 1
    assert rank_biased_overlap(a, a) == 1

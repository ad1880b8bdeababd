from docbarge.text import not_among


def test_a_phrase_counts_as_shown_only_in_whole_words():
    assert not_among(["Ann", "sale  ends", "10", " "], ["Annual sale", "ends 2010"]) == ["Ann", "10"]

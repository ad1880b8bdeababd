import pytest

from docbarge.query.spellings import spellings


@pytest.mark.parametrize(
    ("text", "others"),
    [
        ("48250", ["48 250"]),
        ("48,250.75", ["48250.75"]),
        ("1234567", ["1 234 567", "12 34 567"]),
        ("NO9386011117947", ["NO93 8601 1117 947"]),
        ("NO93 8601 1117 947", ["NO9386011117947"]),
        ("e-mail", ["email"]),
        ("می\u200cرود", ["می رود"]),
        ("tax 250", []),
        ("0123", []),
        ("a-b", []),
    ],
)
def test_the_typed_spelling_comes_first_and_then_the_others(text, others):
    assert spellings(text) == [text, *others]


def test_a_phrase_of_many_numbers_keeps_the_spellings_that_write_them_all_alike():
    found = spellings(" and ".join(["1000", "2,000"] * 4))
    assert len(found) == 16
    assert " and ".join(["1000", "2000"] * 4) in found
    assert " and ".join(["1 000", "2,000"] * 4) in found

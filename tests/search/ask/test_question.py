import pytest

from docbarge.api import UsageError
from docbarge.search.ask.question import parse_question
from docbarge.search.ask.word_ranking import marks_in


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("When did the war end?", "war end"),
        ("Wann war die Fähre da?", "fahre da"),
        ('What is "C" -x OR title:dues*', "c x or title dues"),
        ("Who are you?", "who are you"),
        ("Is 1,250.00 due?", "1,250.00 due"),
        ("港口费ABC", "港口 口费 港 口 费 abc"),
        ("war casualties", "war casualties"),
        ("Did the US use C++?", "us use c++"),
        ("?!", ""),
    ],
)
def test_the_terms_of_a_question(question, words):
    assert [term.word for term in parse_question(question).terms] == words.split()


def test_other_forms_of_a_word_are_marked_and_parts_of_others_are_not():
    text = "Straße: the Cafés pay no tax on taxis, and repay payments."
    marks = marks_in(text, parse_question("cafe tax payment").terms)
    assert [text[start:end] for start, end in marks] == ["Cafés", "tax", "payments"]


def test_a_long_question_is_refused():
    with pytest.raises(UsageError, match="2,000 characters"):
        parse_question("word " * 500)

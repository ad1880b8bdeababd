import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.query.folding import FoldedText, fold, may_fold_further


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("Café ŁÓDŹ", "cafe lodz"),
        ("Universita\u0308t", "universitat"),
        ("Straße Æsir", "strasse aesir"),
        ("ΟΔΟΣ Ελλάδα οδός", "οδοσ ελλαδα οδοσ"),
        ("Ёлка й", "елка й"),
        ("إدارة شرکت", "اداره شركت"),
        ("ＡＢ１ ٣", "ab1 3"),
        ("co\u00adop", "coop"),
        ("合同", "合同"),
    ],
)
def test_case_accents_and_variants_are_folded(text, folded):
    assert fold(text) == folded


@given(st.lists(st.sampled_from(["ß", "e\u0301", "\u00ad", "Æ", "İ", "a", " "])).map("".join))
def test_a_position_in_the_folded_text_leads_back_to_the_original(before):
    folded = FoldedText(text := f"{before} Quay {before}")
    start = folded.text.index("quay")
    assert text[folded.original_position(start) : folded.original_position(start + 4)] == "Quay"


def test_only_a_latin_letter_that_is_left_may_fold_further():
    assert [may_fold_further(fold(text)) for text in ("ȸ", "é", "ж")] == [True, False, False]

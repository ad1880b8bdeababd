import pytest

from docbarge.formats.pdf.repair import repair_text


@pytest.mark.parametrize(
    ("glyphs", "words"),
    [
        ("hyphen\ufffeated", "hyphenated"),
        ("hyphen\x02ated", "hyphenated"),
        ("hyphen\xad\nated", "hyphenated"),
        ("INTER\ufffeNATIONAL", "INTERNATIONAL"),
        ("Jean\ufffePaul", "Jean-Paul"),
        ("COVID\ufffe19", "COVID-19"),
        ("rm \xadrf", "rm -rf"),
        ("\ufb01nal o\ufb03ce", "final office"),
        ("di\x1berent \x1crst \x1dux e\x1ecient ba\x1fe o\x1b", "different first flux efficient baffle off"),
        ("di\x0berent \x0crst \rux", "different first flux"),
        (
            "Universit¨at C´esar Fran¸cois garc¸on na¨ıve tr`es",
            "Universität César François garçon naïve très",
        ),
        ("\ufee3\ufea4\ufee4\ufeaa", "محمد"),
        ("שלוםمحمدשלום", "שלום محمد שלום"),
        ("\u2f47本", "日本"),
    ],
)
def test_glyphs_become_the_plain_spelling(glyphs, words):
    assert repair_text(glyphs) == words


@pytest.mark.parametrize(
    "text", ["it´s", "don´t", "run `echo` or a`eval`", "x \x1b y", "\rc 1998", "a -\nb", "x²"]
)
def test_what_only_looks_like_a_fault_is_left_alone(text):
    assert repair_text(text) == text

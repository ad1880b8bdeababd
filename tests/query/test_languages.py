import pytest

from docbarge.model.languages import LANGUAGES
from docbarge.query.syntax import LANGUAGE_TYPE, parse
from docbarge.query.tree import Either, Every, InLanguage, Not

FIELDS = {"lang": LANGUAGE_TYPE}


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("LANG:De", InLanguage("lang", "de")),
        ("-lang:GERMAN", Not(InLanguage("lang", "de"))),
        ("lang:scottish_gaelic", InLanguage("lang", "gd")),
        ("lang:(no OR or)", Every((Either((InLanguage("lang", "no"), InLanguage("lang", "or"))),))),
        ("has:lang", InLanguage("lang", None)),
        ("lang:*", InLanguage("lang", None)),
    ],
)
def test_a_language_is_named_by_its_code_or_its_name(text, part):
    parsed = parse(text, FIELDS)
    assert (parsed.query.parts, parsed.notices) == ((part,), [])


def test_every_name_leads_to_its_own_code():
    assert {
        parse(f'lang:"{name}"', FIELDS).query.parts[0].code: name for name in LANGUAGES.values()
    } == LANGUAGES


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("lang:germn", "Did you mean `lang:german`?"),
        ("lang:scottish gaelic", 'Did you mean `lang:"scottish gaelic"`?'),
        ("lang:deutsch", "its English name or its code"),
        ("lang:xx", "its English name or its code"),
        ('lang:""', "its English name or its code"),
    ],
)
def test_an_unknown_language_is_explained(text, advice):
    (notice,) = parse(text, FIELDS).notices
    assert "is no language" in notice
    assert advice in notice

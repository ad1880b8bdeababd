import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.model import sections


@pytest.fixture(autouse=True, scope="module")
def _small_sections():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"MAX_CHARACTERS": 100, "MAX_PHRASE": 10, "_OVERLAP": 20, "_SLACK": 30}.items():
            patch.setattr(sections, name, value)
        yield


def split(text, **fields):
    return [section for _, section in sections.split("id", {"id": "id", "text": text, **fields})]


@given(st.text("ab 語😀,", min_size=101, max_size=600), st.lists(st.integers(0, 600)).map(sorted))
def test_sections_are_short_hold_every_phrase_and_join_to_the_text(text, pages):
    first, *further = split(text, page_starts=pages)
    texts = [section["text"] for section in (first, *further)]
    assert max(map(len, texts)) <= 100
    assert all(any(text[at : at + 10] in one for one in texts) for at in range(len(text)))
    assert sections.joined(first, texts[1:]) == {"id": "id", "text": text, "page_starts": pages}
    assert len({section["id"] for section in (first, *further)}) == first["section_count"] == len(texts)


@given(st.lists(st.text("abc", min_size=1, max_size=8), min_size=60, max_size=200), st.sampled_from(" ,"))
def test_no_word_is_cut(words, gap):
    assert {word for one in split(gap.join(words)) for word in re.findall(r"\w+", one["text"])} == set(words)


def test_a_section_starts_with_a_page_if_one_is_near():
    assert split("word " * 34, page_starts=[0, 55, 72, 140])[0]["section_starts"] == [0, 72]


def test_a_short_text_is_left_as_it_is():
    assert split("a" * 100) == [{"id": "id", "text": "a" * 100}]

import pytest

from docbarge.compare import Key
from docbarge.compare.documents import compare_content
from docbarge.compare.result import FieldDifference, WordDifference
from docbarge.compare.side import file_of
from docbarge.model.documents import to_fields
from tests.making import record_line


def full(path="/x/a.pdf", text="some words", **meta):
    return to_fields(record_line(path, text, **meta).rstrip())


def old(text):
    return {"path": "/x", "title": "a.pdf", "text": text}


def test_key_order_and_fingerprints_are_not_content():
    a = {"fingerprint": "1", "meta": {"x": 1, "y": [{"p": 1, "q": 2.0}]}}
    b = {"meta": {"y": [{"q": 2, "p": 1}], "x": 1}, "fingerprint": "2"}
    assert compare_content(a, b, Key.ID).fields == ()


def test_each_field_that_differs_is_named_with_both_values():
    a = {"flag": [True], "gone": None, "meta": {"same": 1, "x": "1"}, "order": [1, 2]}
    b = {"flag": [1], "meta": {"same": 1, "x": 1}, "new": "", "order": [2, 1]}
    assert compare_content(a, b, Key.ID).fields == (
        FieldDifference("flag", "[true]", "[1]"),
        FieldDifference("gone", "null", None),
        FieldDifference("meta.x", '"1"', "1"),
        FieldDifference("new", None, ""),
        FieldDifference("order", "[1, 2]", "[2, 1]"),
    )


@pytest.mark.parametrize("before", [0, 819, 100_000])
def test_a_long_text_gives_a_short_excerpt_of_its_first_difference(before):
    a, b = ({"text": "word " * before + word + " more" * 1000} for word in ("grain", "coal"))
    (found,) = compare_content(a, b, Key.ID).fields
    assert (found.offset, "grain more" in found.a, "coal more" in found.b) == (before * 5, True, True)
    assert len(found.a) < 100


def test_a_text_that_was_cut_short_differs_at_its_end():
    (found,) = compare_content({"text": "x" * 5000}, {"text": "x" * 4096}, Key.ID).fields
    assert found.offset == 4096


@pytest.mark.parametrize(
    "source",
    [
        full("/x/café.pdf"),
        to_fields("/x\tcafé.pdf\twords".encode()),
        {"path": "/x/", "title": "cafe\u0301.pdf"},
        {"path": "/x/./", "title": "café.pdf"},
    ],
)
def test_every_make_of_document_names_its_file_alike(source):
    assert file_of({"_id": "1", "_source": source}) == "/x/café.pdf"


def test_a_file_in_the_top_folder_and_a_document_with_no_file_have_names():
    assert file_of({"_id": "1", "_source": to_fields(b"/\ta.pdf\twords")}) == "/a.pdf"
    assert file_of({"_id": "1", "_source": full("/a.pdf")}) == "/a.pdf"
    assert file_of({"_id": "1"}) == "1"


def test_by_file_another_layout_of_the_same_words_is_no_difference():
    change = compare_content(old("ﬁrst ‘second’\n日本\n語\f"), full(text="日本語  'second' first"), Key.FILE)
    assert (change.fields, change.reflowed) == ((), True)


def test_by_file_lost_and_gained_words_are_counted_and_named():
    change = compare_content(old("the grain the barge काम"), full(text="the coal barge कोम"), Key.FILE)
    assert change.words == WordDifference(5, 3, 2, ("the", "grain", "काम"), ("coal", "कोम"))


def test_by_file_two_full_documents_are_compared_whole():
    change = compare_content(full(text="a b", pages=1), full(text="b a", id="0" * 32), Key.FILE)
    assert [found.field for found in change.fields] == ["pages", "text"]

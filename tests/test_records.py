import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.model.documents import fingerprint, to_documents, to_fields
from docbarge.model.records import (
    BadRecord,
    Record,
    decode,
    decode_path,
    encode_path,
    make_id,
    normalize_line,
)
from docbarge.text import UNPRINTABLE, flatten
from tests.making import record_line

ANY_TEXT = st.text(st.characters() | st.sampled_from('\t\n\r\x00\x0c\x85\u2028\ud800\\"% \xa0'))
PATHS = st.binary(min_size=1).map(lambda name: "/" + os.fsdecode(name))
META = {"v": 1, "id": "0" * 32, "status": "ok"}


@given(PATHS, ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_any_record_is_one_line_of_four_columns_and_comes_back(path, title, text, note):
    record = Record(path, title, flatten(text), META | {"error": note})
    line = record.encode()
    assert [UNPRINTABLE.search(column) for column in line.decode().split("\t")] == [None] * 4
    assert len(line.decode().splitlines()) == 1
    back = decode(normalize_line(line + b"\r\n"))
    assert back.text == record.text
    assert json.dumps(back.meta) == json.dumps(record.meta)
    assert back.encode() == line


@given(PATHS, PATHS)
def test_an_exact_spelling_gives_its_path_back_and_no_other(path, other):
    assert decode_path(encode_path(path)) == path
    assert not UNPRINTABLE.search(encode_path(path))
    assert (encode_path(path) == encode_path(other)) == (path == other)


@given(st.lists(st.binary(max_size=12) | st.just(json.dumps(META).encode()), max_size=5).map(b"\t".join))
def test_any_bytes_are_a_document_or_a_bad_record(line):
    try:
        (document,) = to_documents(normalize_line(line))
    except BadRecord:
        return
    assert b"\n" not in document.source
    assert json.loads(document.source.decode())["id"] == document.id


def test_a_line_break_is_two_spaces_and_other_white_space_one():
    assert flatten(" a \t b\r\n\r\n c\u00a0d\u2028e\x00f ") == "a b  c d  e f"


def test_ids_and_fingerprints_never_change():
    # From sha256sum: of the path, and of "1", a newline and the line.
    assert make_id(b"/data/a.pdf") == "0a062a8f9d64148c6ac518d2f6ba7be8"
    assert fingerprint(b"/data\ta.pdf\twords") == "e0b347864a6921b7c701e2907e292295"


def test_three_columns_stay_as_given_and_have_an_id_of_their_own():
    fields = to_fields(b"/data/x\ta b.pdf \tpage one\x0cpage two")
    assert (fields["path"], fields["title"], fields["text"]) == ("/data/x", "a b.pdf ", "page one page two")
    assert fields["id"] == make_id(b"/data/x\ta b.pdf ") == to_fields(b"/data/x/\ta b.pdf \t")["id"]
    assert fields["folders"] == ["/data", "/data/x"]
    assert "root" not in fields
    assert to_fields(b"/a/b\tc\t")["id"] != to_fields(b"/a\tb/c\t")["id"]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (b"one\ttwo", "has 2"),
        (b"a\tb\tc\td\te", "has 5"),
        (b"a\tb\tc\t{oops", "not a JSON object"),
        (b"a\tb\tc\t[1]", "not a JSON object"),
        (b"a\tb\tc\t" + b"[" * 100_000, "not a JSON object"),
        (b"a\tb\tcaf\xe9", "byte 8 is not UTF-8"),
        ("a\tb\tc".encode("utf-16-be"), "UTF-16"),
        (b"\t\ttext", "both empty"),
        (record_line("/a", v=2), "upgrade docbarge"),
        (record_line("/a", v=None), '"v":1'),
        (record_line("/a", id='"}}\n'), "hex digits"),
        (record_line("/a", status="fine"), '"status"'),
        (record_line("/a", size=float("nan")), "number"),
        (record_line("/a", page_starts=["1"]), "whole numbers"),
        (record_line("/a", meta="text"), '"meta"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_refused_with_its_cause(line, reason):
    with pytest.raises(BadRecord, match=reason):
        next(to_documents(normalize_line(line)))


def test_half_a_surrogate_pair_is_replaced_and_an_emoji_kept():
    (document,) = to_documents(normalize_line(record_line("/a", "😀", author="x\ud800y 😀")))
    assert json.loads(document.source.decode())["author"] == "x\ufffdy 😀"

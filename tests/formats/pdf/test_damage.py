import io
import zlib

import pytest

from docbarge.formats.pdf.read import read_pdf
from docbarge.model.records import Status
from tests.formats.pdf.making import context_for, locked, pdf, read, show, stream

WORDS = ["one", "two", "three"]
PAGES = [show(word) for word in WORDS]


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-256"])
def test_a_no_copy_flag_is_read_and_a_real_password_is_not(engine, algorithm):
    reading = read(locked(pdf(*PAGES, b""), "", algorithm), engine)
    assert (reading.status, reading.pages) == (Status.OK, [*WORDS, ""])
    assert read(locked(pdf(*PAGES, b""), "sesame", algorithm), engine).status is Status.ENCRYPTED


@pytest.mark.parametrize(
    ("before", "after"), [(b"x" * 65536, b""), (b"", b"\0" * 70000)], ids=["before", "after"]
)
def test_junk_around_the_document_is_ignored(engine, before, after):
    reading = read(before + pdf(*PAGES) + after, engine)
    assert (reading.status, reading.pages) == (Status.OK, WORDS)


def test_a_file_too_large_to_hold_is_read_in_pieces():
    reading = read(b"junk" * 999 + pdf(*PAGES, objects={5: stream(bytes(17 << 20))}))
    assert (reading.status, reading.pages) == (Status.OK, WORDS)


@pytest.mark.parametrize(
    ("data", "why"),
    [
        (b"", "the file is empty"),
        (b"hello", "the file has no PDF header"),
        (b"%PDF-1.4\n", "the file is cut short"),
    ],
)
def test_a_file_that_holds_no_document_fails_with_the_reason(engine, data, why):
    reading = read(data, engine)
    assert (reading.status, reading.error) == (Status.FAILED, f"corrupt: {why}")


def test_a_file_cut_anywhere_is_never_ok(engine):
    # As in a linearized file, an early trailer lets the engines open what is left.
    data = pdf(*PAGES).replace(b"10 0 obj", b"trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF\n10 0 obj")
    statuses = {read(data[:end], engine).status for end in range(0, data.rindex(b"three".hex().encode()), 7)}
    assert statuses <= {Status.FAILED, Status.PARTIAL}


@pytest.mark.parametrize(
    "objects",
    [
        {12: None},
        {13: None},
        {13: stream(b"not deflated", b"/Filter/FlateDecode")},
        {13: stream(zlib.compress(b"0 0 9 9 re f " + PAGES[1], 0)[:25], b"/Filter/FlateDecode")},
        {13: b"5 0 R", 5: b"13 0 R"},
        {12: b"5 0 R", 5: b"12 0 R"},
    ],
    ids=[
        "page gone",
        "content gone",
        "content corrupt",
        "content cut",
        "content in a ring",
        "page in a ring",
    ],
)
def test_one_bad_page_costs_only_that_page(engine, objects):
    reading = read(pdf(*PAGES, objects=objects), engine)
    assert (reading.status, reading.error) == (Status.PARTIAL, "cannot read page 2")
    assert reading.pages == ["one", "", "three"]


def test_a_page_tree_in_a_ring_fails(engine):
    node = b"<</Type/Pages/Count 900000/Kids[%d 0 R]>>"
    assert read(pdf(objects={2: node % 5, 5: node % 2}), engine).status is Status.FAILED


def test_pages_are_salvaged_when_their_tree_is_lost(engine):
    reading = read(pdf(*PAGES, objects={2: None}), engine)
    assert (reading.status, reading.pages) == (Status.PARTIAL, WORDS)


@pytest.mark.parametrize("padding", [1, 17 << 20])
def test_a_failing_disk_is_not_taken_for_a_corrupt_document(engine, padding):
    class FailingFile(io.BytesIO):
        def readinto(self, buffer):
            raise OSError("input/output error")

    with pytest.raises(OSError, match="input/output"):
        read_pdf(FailingFile(pdf(*PAGES, objects={5: stream(bytes(padding))})), context_for(engine))

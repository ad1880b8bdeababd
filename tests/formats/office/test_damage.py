import sys
import tempfile

import pytest

from docbarge.formats.api import ReadFailure
from docbarge.formats.office import tika
from docbarge.model.records import Cause
from tests.formats.office import making
from tests.formats.office.compound import compound_file
from tests.formats.office.making import read, words


def test_a_damaged_part_makes_the_document_partial():
    reading = read(making.replaced(making.short_docx("one", "two"), "word/document.xml", "two", "<two"))
    assert (reading.status, reading.text) == ("partial", "one")
    assert reading.error == "a part of the document is damaged"


def test_damage_far_into_a_long_document_makes_it_partial(monkeypatch):
    monkeypatch.setattr(tika, "_AT_ONCE", 2000)
    paragraphs = f"<w:p>{making.run('word ' * 200)}</w:p>" * 10
    reading = read(making.with_body(making.short_docx(), f"{paragraphs}<<"))
    assert (reading.status, words(reading)) == ("partial", {"word"})


def test_a_long_book_that_breaks_off_is_partial_and_prints_nothing(capfd, monkeypatch):
    monkeypatch.setattr(tika, "_AT_ONCE", 2000)
    reading = read(making.epub(making.chapter("word</p><p>" * 50_000 + "<<")))
    assert (reading.status, "word" in words(reading)) == ("partial", True)
    assert capfd.readouterr().err == ""


def test_a_damaged_embedded_file_makes_the_document_partial():
    reading = read(making.with_wrapped(making.short_docx("outerword"), making.short_xlsx(["inner"])[:900]))
    assert (reading.status, reading.error) == ("partial", "an embedded file cannot be read")
    assert "outerword" in words(reading)


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf", "xlsx", "xls", "ods", "pptx", "ppt", "odp"])
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_a_file_that_is_cut_short_says_so(documents, suffix, share):
    data = documents[f"full.{suffix}"]
    reading = read(data[: int(len(data) * share)])
    assert reading.status in ("partial", "failed")
    assert "cut short" in reading.error


def test_the_cells_of_a_workbook_that_tika_refuses_are_saved():
    data = making.replaced(making.short_xlsx(["word", 12]), "[Content_Types].xml", "</Types>", "<<")
    reading = read(data)
    assert (reading.status, reading.text) == ("partial", "Sheet  word 12")


def test_the_text_of_a_book_with_malformed_chapters_is_saved():
    reading = read(making.epub(making.chapter("one<br>t<i>wo")))
    assert (reading.status, reading.text) == ("partial", "one  two")


def test_a_compound_file_that_is_no_document_is_unsupported():
    reading = read(compound_file({"Settings": b"some bytes"}))
    assert (reading.status, reading.type) == ("unsupported", "application/x-ole-storage")


def test_a_document_that_tika_only_names_has_no_reader():
    reading = read(compound_file({"MatOST": {}, "MN0": b"some bytes"}))
    assert (reading.status, reading.error) == (
        "failed",
        "no reader: docbarge cannot read application/vnd.ms-works",
    )


@pytest.mark.parametrize("data", [b"", bytes(600)], ids=["no bytes", "zeros"])
def test_a_document_of_nothing_is_corrupt(data):
    assert read(data, type="application/msword").error.startswith("corrupt: ")


def test_without_tika_there_is_no_reader(monkeypatch):
    monkeypatch.setitem(sys.modules, "iscc_tika", None)
    tika._extractor.cache_clear()
    with pytest.raises(ReadFailure, match="iscc-tika") as raised:
        read(making.short_docx("word"))
    assert raised.value.cause is Cause.NO_READER


def test_no_scratch_copy_is_left(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    while_reading = []
    read(making.short_docx("word"), beat=lambda: while_reading.extend(tmp_path.iterdir()))
    assert while_reading
    assert not list(tmp_path.iterdir())

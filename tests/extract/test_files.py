"""What becomes of one file."""

import os
import zipfile

import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, BooleanObject, DictionaryObject, NameObject

from docbarge.extract.run import extract
from docbarge.formats.read import reader_of
from docbarge.formats.registry import Format
from docbarge.model.records import decode, decode_path, join_pages
from tests.making import write_pdf
from tests.reading import read, read_all


def test_every_reader_in_the_table_exists():
    assert all(callable(reader_of(known_format)) for known_format in Format if known_format.row.reader)


@pytest.mark.parametrize("name", ["REPORT.PDF", "report", "report.jpg", "report.txt"])
@pytest.mark.parametrize("junk", [b"", b"HTTP/1.1 200 OK\r\n\r\n", b"\0" * 5000], ids=len)
def test_a_pdf_is_told_by_its_content(archive, name, junk):
    path = write_pdf(archive / name, "tide tables")
    path.write_bytes(junk + path.read_bytes())
    record = read(path)
    assert (record.text, record.meta["status"], record.meta["type"]) == (
        "tide tables",
        "ok",
        "application/pdf",
    )


@pytest.mark.parametrize("engine", ["pdfium", "pdfminer"])
def test_a_dynamic_form_is_not_taken_for_read(archive, engine):
    writer = PdfWriter(clone_from=write_pdf(archive / "a.pdf", "Please wait"))
    form = DictionaryObject({NameObject("/XFA"): ArrayObject(), NameObject("/Fields"): ArrayObject()})
    writer.root_object.update(
        {NameObject("/AcroForm"): form, NameObject("/NeedsRendering"): BooleanObject(True)}
    )
    writer.write(archive / "a.pdf")
    record = read(archive / "a.pdf", pdf_engine=engine)
    assert (record.meta["status"], record.meta["error"]) == ("partial", "its XFA form cannot be read")


def test_a_zip_that_stores_a_pdf_is_not_a_pdf(archive):
    with zipfile.ZipFile(archive / "a.zip", "w") as zipped:
        zipped.write(write_pdf(archive / "a.pdf"), "a.pdf")
    types = [record.meta["type"] for record in read_all(archive / "a.zip")]
    assert types == ["application/pdf", "application/zip"]


@pytest.mark.parametrize(
    ("name", "content", "status", "error"),
    [
        ("a.pdf", b"", "failed", "corrupt"),
        ("a.pdf", b"<html>Not found</html>", "ok", ""),
        ("a.txt", b"a PDF starts with %PDF-1.4", "ok", ""),
        ("a.rar", b"Rar!\x1a\x07\x01\x00" + bytes(40), "failed", "corrupt"),
        ("a.txt", b"", "empty", ""),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(40), "failed", "corrupt"),
        ("a.bin", bytes(range(256)), "unsupported", ""),
    ],
)
def test_every_file_gets_a_status(archive, name, content, status, error):
    (archive / name).write_bytes(content)
    record = read(archive / name)
    assert (record.title, record.meta["status"]) == (name, status)
    assert record.meta.get("error", "").partition(":")[0] == error


def test_a_file_that_vanished_or_became_a_pipe_gives_no_record_and_does_not_block(archive):
    assert read(archive / "a.pdf") is None
    os.mkfifo(archive / "a.pdf")
    assert read(archive / "a.pdf") is None


def test_a_file_that_became_a_link_is_not_followed(archive, tmp_path):
    (archive / "a.pdf").symlink_to(write_pdf(tmp_path / "secret.pdf", "secret"))
    assert read(archive / "a.pdf").text == ""


def test_odd_names_get_distinct_ids_and_their_exact_paths_can_be_recovered(archive, records):
    names = [
        "a\tb",
        "a\\tb",
        "a\nb",
        "a b",
        'a"b',
        "a%09b",
        "a#b",
        "ab ",
        "ab",
        "a\udce9b",
        "a\udce8b",
        "a\x1b[2J",
    ]
    names.append("/".join(["d" * 200] * 15))
    paths = {str(write_pdf(archive / name)) for name in names}
    assert extract(archive, records).statuses == {"ok": len(names)}
    found = [decode(line) for part in records.glob("part-*") for line in part.read_bytes().splitlines()]
    assert len({record.meta["id"] for record in found}) == len(names)
    assert {decode_path(record.meta.get("exact_path", record.path)) for record in found} == paths


def test_page_starts_count_code_points_and_skip_empty_pages():
    assert join_pages(["", "😀a", "", "b", ""]) == ("😀a  b", [0, 0, 4, 4, 5])

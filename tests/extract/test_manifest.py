"""--manifest, as people save it and edit it."""

import datetime
import unicodedata

import openpyxl
import pytest

from docbarge.api import Settings, UsageError, extract, inspect
from docbarge.extract.settings.manifest import read_manifest
from tests.making import mail, read_records, write_zip
from tests.running import Listening

PLAIN = 'path,matter,custodian\nboard,17,\nboard/Möller.txt,,"Berg, Ida"\n'
EXPECTED = {"board": {"matter": ["17"]}, "board/Möller.txt": {"custodian": ["Berg, Ida"]}}


def fields_in(records):
    return {name: record.meta.get("fields") for name, record in read_records(records).items()}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN.encode(),
        PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace("\n", "\r").encode("cp1252"),
        unicodedata.normalize("NFD", PLAIN).encode("utf-16"),
        b"sep=;\nFiles for counsel;;\n\n Matter ;File Path;CUSTODIAN;\n17;.\\board\\\n;;\n"
        + ";/srv/a/board/Möller.txt;Berg, Ida".encode(),
        "path\tmatter\tcustodian\n/board/\t17\nboard\\Möller.txt \t\tBerg, Ida\n\n".encode(),
    ],
)
def test_a_csv_file_is_read_however_it_was_saved(tmp_path, content):
    (tmp_path / "m.csv").write_bytes(content)
    assert read_manifest(str(tmp_path / "m.csv"), ["/srv/a"]).fields == EXPECTED


def test_a_quoted_value_may_have_several_lines(tmp_path):
    (tmp_path / "m.csv").write_bytes(b'path,note\r\na,"one ""and""\r\ntwo"\r\nb,5" disk\r\n')
    fields = read_manifest(str(tmp_path / "m.csv"), []).fields
    assert fields == {"a": {"note": ['one "and" two']}, "b": {"note": ['5" disk']}}


def test_a_workbook_gives_its_values_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "Notes"
    sheet = book.create_sheet("Files")
    for row in (
        [],
        [None, "Path", "Matter No.", "Received"],
        [None, 2019, 17, datetime.date(2019, 3, 4)],
        [None, "b"],
    ):
        sheet.append(row)
    sheet.merge_cells("C3:C4")
    book.save(tmp_path / "m.xlsx")
    assert read_manifest(str(tmp_path / "m.xlsx"), []).fields == {
        "2019": {"matter_no": ["17"], "received": ["2019-03-04"]},
        "b": {"matter_no": ["17"]},
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("name,matter\na,1\n", "has no column `path`"),
        ("path,custodian\na,Berg, Ida\n", "line 2: 'Ida' stands in a column with no name"),
        ('path,custodian\na,"Berg\nb,Lind\n', "never closed"),
        ('path,custodian\na,"Berg\nb,Lind\nc,"Novak\nd,Eva\n', "before line 4 is never closed"),
        ("PK\x03\x04 and no more", "Save it as xlsx or CSV"),
    ],
)
def test_a_faulty_manifest_is_refused_before_anything_is_stored(archive, records, tmp_path, content, message):
    (archive / "a").write_text("words")
    (tmp_path / "m.csv").write_text(content)
    with pytest.raises(UsageError, match=message):
        extract(archive, records, settings=Settings(manifest=tmp_path / "m.csv"))
    assert not records.exists()


def test_an_edit_changes_only_its_files_and_reads_none(archive, records, tmp_path):
    (archive / "board").mkdir()
    write_zip(archive / "board/a.zip", {"in.txt": "words"})
    for name in ("board/b.txt", "boardroom.txt"):
        (archive / name).write_text(name)
    (file := tmp_path / "m.csv").write_text(
        "path,matter,custodian\nboard,17,Berg\nboard/b.txt,,Lind\nbored,1,\n"
    )
    reporter = Listening()
    extract(archive, records, settings=Settings(manifest=file, constants="matter=0"), reporter=reporter)
    board = {"matter": "17", "custodian": "Berg"}
    assert fields_in(records) == {
        "board/a.zip": board,
        "board/a.zip!/in.txt": board,
        "board/b.txt": board | {"custodian": "Lind"},
        "boardroom.txt": {"matter": "0"},
    }
    assert reporter.problems == ["the manifest's line 4 (bored) matches no file."]

    file.write_text(file.read_text().replace("Berg", "Novak"))
    summary = extract(archive, records)
    assert (summary.read, summary.restamped) == (0, 1)
    assert fields_in(records)["board/a.zip!/in.txt"]["custodian"] == "Novak"
    assert extract(archive, records).restamped == 0

    file.unlink()
    with pytest.raises(UsageError, match="--manifest ''"):
        extract(archive, records)
    assert extract(archive, records, settings=Settings(manifest="")).restamped == 2
    assert fields_in(records)["board/b.txt"] == {"matter": "0"}


def test_inspect_takes_a_members_path(archive):
    inner = write_zip(archive / "in.zip", {"a.txt": "first", "b.txt": "second"}).read_bytes()
    (archive / "Yes!").mkdir()
    (archive / "Yes!/m.eml").write_bytes(mail(files={"in.zip": inner, "other.txt": b"third"}))
    found = inspect(f"{archive}/Yes!/m.eml!/in.zip!/b.txt")
    assert (found["text"], found["sender"]) == ("second", "ida@harbour.example")
    assert inspect(f"{archive}/Yes!/m.eml!/in.zip")["member_count"] == 2
    with pytest.raises(UsageError, match=r"has no member c\.txt"):
        inspect(f"{archive}/in.zip!/c.txt")


def test_a_name_that_is_not_utf8_gets_the_fields_of_its_folder(archive, records, tmp_path):
    (archive / "board/caf\udce9").mkdir(parents=True)
    (archive / "board/caf\udce9/d\udce9j\udce0.txt").write_text("words")
    (tmp_path / "m.csv").write_text("path,matter\nboard,17\n")
    for _ in range(2):
        assert extract(archive, records, settings=Settings(manifest=tmp_path / "m.csv")).clean()
    assert list(fields_in(records).values()) == [{"matter": "17"}]

"""What the settings do to records, and which files they make a run read again."""

import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.extract.settings.passwords import read_passwords
from tests.making import read_records, write_locked_pdf, write_pdf, write_zip
from tests.reading import read, read_all
from tests.running import run, run_json

PAGE = """<title>Berths</title><meta name="DC.Creator" content="Harbour office"><meta name=robots content=all>
<nav>menu</nav><main><h1>Fees</h1><span class=fee>12</span> <span class=fee>30</span>
<a href="/tides">tides</a>"""


def test_own_fields_come_from_constants_raw_metadata_and_elements(archive):
    (archive / "a.html").write_text(PAGE)
    record = read(
        archive / "a.html",
        constants=["Project = a=b", "by=port"],
        fields=["by=metatag.DC.creator", "none=no.such.key"],
        capture=["fee=.fee", "link=a@href"],
    )
    assert record.meta["fields"] == {
        "project": "a=b",
        "by": ["port", "Harbour office"],
        "fee": ["12", "30"],
        "link": "/tides",
    }


def test_inspect_shows_the_effect_of_a_configuration(archive, tmp_path):
    (archive / "a.html").write_text(PAGE)
    (tmp_path / "c.toml").write_text(
        'select = "main"\nmetatags = ["Robots"]\nmax_text = "1 MB"\nfield = ["r=metatag.robots"]\n'
        '[set]\nyear = 2019\ntag = ["x", "y"]\n[capture]\nfee = ".fee"'
    )
    found = run_json("inspect", archive / "a.html", "--config", tmp_path / "c.toml")
    assert "menu" not in found["text"]
    assert found["fields"] == {"year": "2019", "tag": ["x", "y"], "r": "all", "fee": ["12", "30"]}
    assert [key for key in found["meta"] if key.startswith("metatag.")] == ["metatag.robots"]


@pytest.mark.parametrize(
    ("option", "value", "said"),
    [
        ("--set", "project", "is not NAME=VALUE"),
        ("--set", "a.b=c", "is not NAME=VALUE"),
        ("--select", "div[", "div["),
        ("--capture", "a=>>", ">>"),
        ("--max-text", "64", "needs a unit"),
        ("--max-text", "2GB", "at most 1024 MB"),
        ("--passwords", "nowhere", "cannot read the passwords"),
    ],
)
def test_a_bad_setting_stops_the_run_before_anything_is_written(archive, records, option, value, said):
    write_pdf(archive / "a.pdf")
    assert said in run("extract", archive, records, option, value, code=2).stderr
    assert not records.exists()


@pytest.mark.parametrize(
    ("settings", "affected"),
    [
        (Settings(select="main"), 1),
        (Settings(pdf_engine="pdfminer"), 1),
        (Settings(ocr="never", ocr_language="deu", max_text=1 << 20, max_file_size=1 << 20), 0),
        (Settings(max_text=100), 1),
        (Settings(max_file_size=1000), 2),
        (Settings(constants=["a=b"]), 0),
    ],
)
def test_a_setting_reads_just_its_files_again_and_is_remembered(archive, tmp_path, settings, affected):
    (archive / "a.html").write_text(PAGE)
    (archive / "b.txt").write_text("word " * 300)
    write_pdf(archive / "c.pdf")
    extract(archive, tmp_path / "records")
    assert extract(archive, tmp_path / "records", settings=settings).read == affected
    assert extract(archive, tmp_path / "records").read == 0
    extract(archive, tmp_path / "fresh", settings=settings)
    assert read_records(tmp_path / "records") == read_records(tmp_path / "fresh")


def test_raising_a_limit_reads_the_files_that_met_it(archive, records):
    (archive / "long.txt").write_text("word " * 100)
    (archive / "large.txt").write_text("word " * 1000)
    (archive / "short.txt").write_text("word")
    summary = extract(archive, records, settings=Settings(max_text=50, max_file_size=1000))
    assert summary.statuses == {"ok": 1, "partial": 1, "failed": 1}
    assert read_records(records)["large.txt"].meta["error"] == "too large: raise --max-file-size"
    summary = extract(archive, records, settings=Settings(max_text=1 << 20, max_file_size=0))
    assert (summary.read, summary.statuses) == (2, {"ok": 3})


def test_text_is_cut_by_bytes_and_keeps_its_pages(archive):
    record = read(write_pdf(archive / "a.pdf", "first", "ééé", "third"), max_text=10)
    assert (record.text, record.meta["status"], record.meta["pages"]) == ("first  é", "partial", 3)


def test_the_size_limit_holds_for_members_and_spares_what_is_no_document(archive):
    write_zip(archive / "a.zip", {"large.txt": "word " * 1000, "small.txt": "word"})
    found = read_all(archive / "a.zip", max_file_size=1000)
    assert [record.meta["status"] for record in found] == ["failed", "ok", "ok"]
    (archive / "a.bin").write_bytes(bytes(range(256)) * 9)
    assert read(archive / "a.bin", max_file_size=1000).meta["status"] == "unsupported"


def test_a_password_opens_its_files_on_the_next_run_and_is_stored_nowhere(archive, records):
    write_pdf(archive / "open.pdf")
    write_locked_pdf(archive / "board/a.pdf", "gunwale77")
    locked = write_locked_pdf(archive / "elsewhere.pdf", "gunwale77").read_bytes()
    write_zip(archive / "board/b.zip", {"c.pdf": locked})
    assert extract(archive, records).statuses == {"ok": 2, "encrypted": 3}
    (archive / "keys.txt").write_text("wrong\nboard/\tgunwale77\n")
    summary = extract(archive, records, settings=Settings(passwords=str(archive / "keys.txt")))
    assert (summary.read, summary.statuses) == (3, {"ok": 4, "encrypted": 1})
    assert extract(archive, records).read == 0
    (archive / "keys.txt").write_text("gunwale77")
    assert extract(archive, records).statuses == {"ok": 5}
    assert not any(b"gunwale77" in path.read_bytes() for path in records.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("encoding", "end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")]
)
def test_passwords_are_read_however_the_file_was_saved(tmp_path, encoding, end):
    lines = ["Schlüssel ", "", "#1 a=b", "./Büro/*.pdf\tGröße\t", "other/\tnot this"]
    (tmp_path / "keys").write_bytes(end.join(lines).encode(encoding))
    found = read_passwords(str(tmp_path / "keys"), str(tmp_path)).to_try("Büro/a.pdf")
    assert found[0] == "Größe"
    assert {"Schlüssel ", "Schlüssel", "#1 a=b"} <= set(found)
    assert "not this" not in found

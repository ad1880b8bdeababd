"""What a limit cuts from a document makes it `partial`."""

import base64
import io
import tarfile

import pytest
from PIL import ExifTags, Image
from PIL.PngImagePlugin import PngInfo

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.formats.api import Reading
from docbarge.formats.read import bounded
from docbarge.formats.registry import HTML, PDF
from docbarge.model.records import Status
from tests.formats.opening import noise
from tests.making import read_records, write_zip
from tests.reading import read, read_all

WORDS = " ".join(f"word{number}" for number in range(2000))
BASE64 = base64.encodebytes(noise(10_000)).decode()


def outcome(record):
    return record.meta["status"], record.meta.get("error", "")


def page(archive, tags):
    head = "".join(f'<meta name="{name}" content="{value}">' for name, value in tags.items())
    (archive / "a.html").write_text(f"<html><head>{head}</head><body>tide tables</body></html>")
    return read(archive / "a.html")


@pytest.mark.parametrize(
    ("tags", "why"),
    [
        ({"notes": WORDS}, "the metadata metatag.notes is cut at 7,900 characters"),
        ({"notes": f"{BASE64} signed by Ida Berg"}, "the metadata metatag.notes is cut at 7,900 characters"),
        ({"notes": "見積書" * 3000}, "the metadata metatag.notes is cut at 7,900 characters"),
        ({"notes": " ".join(map(str, range(3000)))}, "the metadata metatag.notes is cut at 7,900 characters"),
        ({f"tag{number}": "x" for number in range(1001)}, "the metadata is cut at 1,000 keys"),
        ({"k" * 200: "x"}, "a metadata key is cut at 200 characters"),
    ],
    ids=["words", "words after a blob", "no spaces", "numbers", "keys", "a key"],
)
def test_metadata_that_is_cut_is_reported(archive, tags, why):
    record = page(archive, tags)
    assert (outcome(record), record.text) == (("partial", why), "tide tables")


@pytest.mark.parametrize(
    "tags",
    [
        {"notes": WORDS[:7900]},
        {f"tag{number}": "x" for number in range(1000)},
        {"description": WORDS},
        {"keywords": WORDS.replace(" ", ",")},
        {"thumbnail": BASE64},
        {"og:image": "data:image/png;base64," + BASE64.replace("\n", "")},
        {"token": base64.urlsafe_b64encode(noise(10_000)).decode()},
        {"profile": noise(10_000).hex("\n", -36)},
    ],
    ids=lambda tags: next(iter(tags)),
)
def test_metadata_that_fits_or_is_in_a_field_or_is_encoded_bytes_is_no_loss(archive, tags):
    assert outcome(page(archive, tags)) == ("ok", "")


def test_recipients_are_in_the_mails_text_but_other_headers_are_not(archive):
    people = ",\n ".join(f"person{number}@harbour.example" for number in range(500))
    for header, status in ("To", "ok"), ("Resent-To", "partial"):
        (archive / "a.eml").write_text(f"From: ida@harbour.example\nSubject: Hi\n{header}: {people}\n\nwords")
        assert read(archive / "a.eml").meta["status"] == status


def test_a_pictures_tables_of_numbers_are_no_loss_but_its_notes_are(archive):
    exif, notes = Image.Exif(), PngInfo()
    exif[ExifTags.Base.TransferFunction] = tuple(range(3000))
    notes.add_text("notes", WORDS)
    Image.new("L", (8, 8)).save(archive / "a.png", exif=exif)
    Image.new("L", (8, 8)).save(archive / "b.png", pnginfo=notes)
    assert len(read(archive / "a.png").meta["meta"]["exif:transferfunction"]) == 7900
    assert [read(archive / name).meta["status"] for name in ("a.png", "b.png")] == ["empty", "partial"]


def test_cut_bookmarks_are_a_loss_since_they_are_not_in_the_text_as_headings_are():
    readings = (Reading(Status.OK, headings=[WORDS] * 100, type=mime) for mime in (PDF, HTML))
    assert [bounded(reading, 1000).status for reading in readings] == [Status.PARTIAL, Status.OK]


def test_a_cut_name_is_reported_and_does_not_escape_an_exclusion(archive):
    path = write_zip(archive / "a.zip", {"private/" + "d/" * 500 + "a.txt": "secret", "b.txt": "words"})
    *members, outer = read_all(path)
    assert (len(members), outcome(outer)) == (2, ("partial", "a member's name is cut at 1,000 characters"))
    assert [member.text for member in read_all(path, exclude=["private/"])[:-1]] == ["words"]


def test_a_cut_name_does_not_escape_an_exclusion_that_comes_later(archive, records, tmp_path):
    inner = write_zip(tmp_path / "b.zip", {"private/" + "d/" * 500 + "a.txt": "secret", "b.txt": "words"})
    write_zip(archive / "a.zip", {"b.zip": inner.read_bytes()})
    for exclude, texts in ([], {"secret", "words", ""}), (["private/"], {"words", ""}):
        extract(archive, records, settings=Settings(exclude=exclude))
        assert {record.text for record in read_records(records).values()} == texts


@pytest.mark.parametrize(("links", "status"), [(1000, "ok"), (1001, "partial")])
def test_hard_links_whose_names_are_dropped_are_reported(archive, links, status):
    with tarfile.open(archive / "a.tar", "w") as tar:
        (first := tarfile.TarInfo("a.txt")).size = 5
        tar.addfile(first, io.BytesIO(b"words"))
        for number in range(links):
            link = tarfile.TarInfo(f"{number}.txt")
            link.type, link.linkname = tarfile.LNKTYPE, "a.txt"
            tar.addfile(link)
    assert read(archive / "a.tar").meta["status"] == status

import pytest

from docbarge.extract.pdf.metadata import with_metadata
from docbarge.extract.reading import Reading
from docbarge.records import Status
from tests.extract.pdf.making import pdf, read, show


def described(**info):
    return with_metadata(Reading(Status.OK), info)


def test_the_info_dictionary_fills_the_fields(engine):
    info = b"/Title<feff004300610066006503010000>/Author(A.\\nWriter)/Subject(Menus)/Keywords(tea, cake; tea)"
    reading = read(pdf(show("text"), info=info + b"/CreationDate(D:2019)/Case#20No(17)/Empty()"), engine)
    assert (reading.title, reading.author, reading.description) == ("Café", "A. Writer", "Menus")
    assert (reading.keywords, reading.created) == (("tea", "cake"), "2019-01-01T00:00:00")
    assert set(reading.meta) == {"title", "author", "subject", "keywords", "creationdate", "case no"}
    assert reading.meta["case no"] == "17"


@pytest.mark.parametrize(
    "title",
    ["Microsoft Word - x.doc", "paper.dvi", r"C:\My Files\x", "/home/me/x", "Untitled-1", "(none)", "---"],
)
def test_a_junk_title_is_kept_only_as_raw_metadata(title):
    reading = described(Title=title)
    assert (reading.title, reading.meta) == ("", {"title": title})


@pytest.mark.parametrize("title", ["Untitled works of 1920", "TCP/IP", "Learning Node.js", "报告"])
def test_a_real_title_is_used(title):
    assert described(Title=title).title == title


@pytest.mark.parametrize(
    ("date", "created"),
    [
        ("D:20190304120005-05'30'", "2019-03-04T12:00:05-05:30"),
        ("D:20190304120005Z00'00'", "2019-03-04T12:00:05+00:00"),
        ("2019-03-04T12:00:05Z", "2019-03-04T12:00:05+00:00"),
        ("D:20190231", ""),
        ("D:00000000000000", ""),
        ("D:20190304120005+23'00'", ""),
        ("last Tuesday", ""),
    ],
)
def test_a_date_is_iso_8601_or_left_out(date, created):
    assert described(CreationDate=date).created == created

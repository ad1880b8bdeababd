"""Calendars and contacts."""

import io
from base64 import b64encode

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docbarge.formats.api import ReadFailure
from docbarge.formats.detect.content import type_of
from docbarge.formats.vobjects import read_vobjects
from tests.formats.opening import noise, opened


def calendar(*lines):
    return b"\r\n".join([b"BEGIN:VCALENDAR", b"VERSION:2.0", b"BEGIN:VEVENT", *lines, b"END:VEVENT", b""])


def card(*lines):
    return b"\r\n".join([b"BEGIN:VCARD", *lines, b"END:VCARD", b""])


def read(content):
    return opened(read_vobjects, content).reading


@pytest.mark.parametrize(
    ("content", "name", "mime"),
    [
        (calendar(), "invite", "text/calendar"),
        (b"\xef\xbb\xbf" + calendar(), "invite.txt", "text/calendar"),
        (card().lower(), "a.vcf", "text/vcard"),
        (card().decode().encode("utf-16"), "a.vcf", "text/vcard"),
        (b"##fileformat=VCFv4.2\n", "genome.vcf", "text/plain"),
    ],
)
def test_the_first_line_tells_the_type(content, name, mime):
    assert type_of(io.BytesIO(content), name) == mime


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\r\n", "\n", "\r"])
def test_folds_and_escapes_break_no_word(encoding, line_end):
    source = calendar(b"SUMMARY:Caf\xc3\xa9\\, quay", b"DESCRIPTION:Agenda:\\nInsur", b"\tance; C:\\\\new")
    reading = read(source.decode().replace("\r\n", line_end).encode(encoding))
    assert (reading.title, reading.text) == ("Café, quay", "Café, quay  Agenda:  Insurance; C:\\new")


def test_a_fold_inside_a_character_is_undone():
    assert read(calendar(b"SUMMARY:Gr\xc3", b" \xbc\xc3\x9fe")).text == "Grüße"


def test_names_in_parameters_and_formatted_descriptions_are_text():
    attendee = b'ATTENDEE;ROLE=CHAIR;CN="Office: north; east":mailto:north@example.org'
    reading = read(calendar(attendee, b"X-ALT-DESC;FMTTYPE=text/html:<p>caf&eacute\\;</p>", b"a stray line"))
    assert reading.text == "Office: north; east  mailto:north@example.org  café  a stray line"


def test_a_file_of_several_entries_has_no_title():
    assert read(card(b"FN:North office") + card(b"FN:South office")).title == ""


def test_an_old_contact_is_decoded_in_the_charset_that_it_names():
    name = b"N;CHARSET=windows-1251;ENCODING=QUOTED-PRINTABLE:=CF=EE=\r\n=F0=F2;;"
    assert read(card(name, b"item1.NOTE;QUOTED-PRINTABLE:high=", b" above")).text == "Порт  high above"


def test_a_photograph_is_no_text_and_an_attachment_is_a_member():
    data = b64encode(noise(300))
    photos = card(
        b"PHOTO;ENCODING=b:%b\r\n %b" % (data[:70], data[70:]), b"LOGO:data:image/png;base64," + data
    )
    assert read(photos).status == "empty"
    result = opened(read_vobjects, calendar(b"ATTACH;ENCODING=BASE64;X-FILENAME=plan.pdf:" + data))
    assert (result.files, result.reading.status) == ({"plan.pdf": noise(300)}, "ok")


def test_binary_data_under_a_calendars_name_is_refused():
    with pytest.raises(ReadFailure, match="binary data"):
        read(b"\x07\x01" + noise(3000))


PIECES = [
    b"N",
    b"ATTACH",
    b";",
    b":",
    b"=",
    b'"',
    b"\n",
    b" ",
    b"\\",
    b"\xff",
    b"\0",
    b";B",
    b";QUOTED-PRINTABLE",
]


@given(st.lists(st.sampled_from(PIECES)))
def test_no_damage_raises(pieces):
    assert read(card(b"FN:kept") * 200 + b"".join(pieces)).text.startswith("kept")

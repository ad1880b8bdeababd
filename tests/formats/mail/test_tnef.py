import binascii
import struct

import pytest

from docbarge.formats.mail.mapi import Tag
from docbarge.formats.mail.message import read_mail
from docbarge.formats.mail.tnef import read_tnef
from docbarge.model.records import Status
from tests.formats.opening import opened, spoiled


def attribute(level, name, value):
    return struct.pack("<BH2xI", level, name, len(value)) + value + struct.pack("<H", sum(value) & 0xFFFF)


def properties(values):
    listed = b""
    for tag, (kind, value) in values.items():
        name = bytes(16) + struct.pack("<II", 0, 7) if tag >= 0x8000 else b""
        counted = value if kind == 3 else struct.pack("<II", 1, len(value)) + value + bytes(-len(value) % 4)
        listed += struct.pack("<HH", kind, tag) + name + counted
    return struct.pack("<I", len(values)) + listed


def winmail(values, *attachments, more=b""):
    data = b"\x78\x9f\x3e\x22\1\0" + more + attribute(1, 0x9003, properties(values))
    for name, content in attachments:
        data += attribute(2, 0x9002, bytes(14)) + attribute(2, 0x8010, b"SHORT~1.TXT\0")
        own = {Tag.FILE_NAME: (0x1F, name.encode("utf-16-le"))}
        if content.startswith(data[:4]):
            own[Tag.ATTACHED] = (0xD, bytes(16) + content)
        else:
            data += attribute(2, 0x800F, content)
        data += attribute(2, 0x9005, properties(own))
    return data


HTML = {0x8001: (3, bytes(4)), Tag.HTML_BODY: (0x102, b"<p>Stock<b>taking</b> on Friday")}


def test_the_body_the_attachments_and_an_attached_message_are_read():
    inner = winmail({Tag.BODY: (0x1E, b"innerword\0")}, ("deep.txt", b"deep"))
    result = opened(read_tnef, winmail(HTML, ("Übersicht.txt", b"list"), ("fwd", inner)) + b"\r\n")
    assert (result.reading.status, list(result.files)) == (Status.OK, ["Übersicht.txt", "fwd.eml"])
    assert result.reading.text == "Stocktaking on Friday  Übersicht.txt  fwd.eml"
    attached = opened(read_mail, result.files["fwd.eml"])
    assert (attached.reading.text, attached.files) == ("innerword", {"deep.txt": b"deep"})


def test_the_older_attributes_are_read_in_their_code_page():
    older = attribute(1, 0x9007, struct.pack("<II", 1251, 0)) + attribute(
        1, 0x8004, "Отчёт\0".encode("cp1251")
    )
    assert opened(read_tnef, winmail({}, more=older)).reading.title == "Отчёт"


def test_a_file_that_is_uuencoded_in_an_outlook_body_is_a_member():
    body = b"see below\r\nbegin 644 a.txt\r\n%b`\r\nend\r\n" % binascii.b2a_uu(b"turbine")
    result = opened(read_tnef, winmail({Tag.BODY: (0x1E, body)}))
    assert (result.reading.text, result.files) == ("see below", {"a.txt": b"turbine"})


@pytest.mark.parametrize(
    ("change", "error"),
    [(lambda data: data[:-90], "cut short"), (lambda data: spoiled(data, len(data) - 90), "damaged")],
)
def test_damage_keeps_the_rest_and_is_reported(change, error):
    reading = opened(read_tnef, change(winmail(HTML, ("a.txt", b"x" * 200)))).reading
    assert (reading.status, reading.text[:11]) == (Status.PARTIAL, "Stocktaking")
    assert error in reading.error

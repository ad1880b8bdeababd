import struct

import pytest

from docbarge.formats.api import ReadFailure
from docbarge.formats.mail.compressed_rtf import decompress
from docbarge.formats.mail.mapi import Tag
from docbarge.formats.mail.message import read_mail
from docbarge.formats.mail.outlook import read_outlook
from docbarge.model.records import Cause
from tests.formats.office.compound import Narrow, compound_file, message
from tests.formats.office.making import Taken, read, words

MARCH_2020 = 132275394000000000  # in tenths of a microsecond since 1601


def read_message(*parts, take=lambda member: True, **named):
    return read(compound_file(message(*parts, **named)), read_outlook, take=take)


def test_a_message_has_its_sender_recipients_subject_and_date():
    reading = read_message(
        {
            Tag.SUBJECT: "Grüße 🙂",
            Tag.BODY: "first\r\nsecond",
            Tag.SENDER_NAME: "Sales",
            Tag.SENDER_ADDRESS: "/O=EXAMPLE/CN=SALES",
            Tag.SENDER_SMTP_ADDRESS: "sales@example.org",
            Tag.SENT: MARCH_2020,
            Tag.HEADERS: "X-Mailer: Post\r\nSubject: =?utf-8?q?raw?=\r\n",
        },
        [
            {Tag.NAME: "Desk", Tag.ADDRESS: "desk@example.org", Tag.RECIPIENT_KIND: 1},
            {Tag.ADDRESS: "yard@example.org", Tag.RECIPIENT_KIND: 1},
            {Tag.NAME: "Audit", Tag.RECIPIENT_KIND: 2},
            {Tag.SMTP_ADDRESS: "files@example.org", Tag.RECIPIENT_KIND: 3},
        ],
    )
    assert reading.meta == {
        "subject": "Grüße 🙂",
        "from": "Sales <sales@example.org>",
        "to": ["Desk <desk@example.org>", "yard@example.org"],
        "cc": "Audit",
        "bcc": "files@example.org",
        "date": "2020-03-01T12:30:00+00:00",
        "x-mailer": "Post",
    }
    assert (reading.status, reading.title, reading.author) == ("ok", "Grüße 🙂", "Sales <sales@example.org>")
    assert reading.created == "2020-03-01T12:30:00+00:00"
    assert {"Grüße", "sales", "desk", "yard", "Audit", "files"} <= words(reading)
    assert reading.text.endswith("first  second")


def test_an_old_message_is_read_in_its_code_page():
    values = {Tag.SUBJECT: Narrow("Отчёт".encode("cp1251")), Tag.CODE_PAGE: 1251}
    assert read_message(values).title == "Отчёт"


def compressed(*tokens):
    """Bytes stand for themselves, and a pair is an offset into the window and a length."""
    tokens = [one for token in tokens for one in (token if isinstance(token, bytes) else [token])]
    data = b""
    for start in range(0, len(tokens), 8):
        run = tokens[start : start + 8]
        data += bytes([sum(isinstance(token, tuple) << bit for bit, token in enumerate(run))])
        for token in run:
            data += (
                struct.pack(">H", token[0] << 4 | token[1] - 2)
                if isinstance(token, tuple)
                else bytes([token])
            )
    return bytes(8) + b"LZFu" + bytes(4) + data


@pytest.mark.parametrize(
    "body",
    [
        {Tag.HTML_BODY: b"<style>p{}</style><p>ha<b>ha</b>ha caf\xe9", Tag.INTERNET_CODE_PAGE: 1252},
        {Tag.RTF_BODY: compressed((0, 11), b" ha", (219, 4), rb" caf\'e9}", (234, 2), b"after the end")},
        {Tag.RTF_BODY: bytes(8) + b"MELA" + bytes(4) + rb"{\rtf1\ansi hahaha caf\'e9}"},
    ],
    ids=["html", "compressed rtf", "stored rtf"],
)
def test_a_body_with_no_plain_form_is_read(body):
    assert read_message({Tag.CLASS: "IPM.Note"} | body).text == "hahaha café"


def test_attachments_are_members_and_their_text_is_not_the_messages():
    taken, long = Taken(), b"attachedword " * 1000
    attachments = [{Tag.FILE_NAME: "notes.txt", Tag.ATTACHED: long}, {Tag.FILE_NAME: "only a link.txt"}]
    reading = read_message({Tag.BODY: "bodyword"}, attachments=attachments, take=taken)
    assert taken == {"notes.txt": long}
    assert "attachedword" not in reading.text


def test_an_attached_message_becomes_a_mail_of_its_own():
    files = [{Tag.FILE_NAME: "a.txt", Tag.ATTACHED: b"deep"}]
    properties = {Tag.SUBJECT: "Inner", Tag.SENDER_NAME: "Ida", Tag.BODY: "body"}
    attachments = [{Tag.NAME: "Forwarded", Tag.ATTACHED: message(properties, attachments=files, header=24)}]
    reading = read_message({Tag.SUBJECT: "Outer"}, attachments=attachments, take=(taken := Taken()))
    assert (reading.title, reading.attachments, list(taken)) == ("Outer", 1, ["Forwarded.eml"])
    inner = read(taken["Forwarded.eml"], read_mail, take=(deeper := Taken()))
    assert (inner.title, inner.author, deeper) == ("Inner", "Ida", {"a.txt": b"deep"})
    assert "body" in words(inner)


def test_no_attachment_is_offered_after_a_limit_is_reached():
    offered = []
    read_message({Tag.BODY: "x"}, attachments=[{Tag.ATTACHED: b"x"}] * 3, take=offered.append)
    assert len(offered) == 1


def test_a_contacts_details_are_text():
    assert "Shipyard" in words(read_message({Tag.CLASS: "IPM.Contact", 0x3A16: "Shipyard"}))


def test_a_message_that_is_cut_short_is_corrupt():
    with pytest.raises(ReadFailure) as raised:
        read(compound_file(message({Tag.BODY: "word " * 2000}))[:9000], read_outlook)
    assert raised.value.cause is Cause.CORRUPT


def test_a_compressed_body_that_is_cut_gives_its_start():
    assert decompress(compressed(b"harbour dues", (207, 7))[:-1]).startswith(b"harbour dues")

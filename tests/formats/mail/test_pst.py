import email
import email.policy
import random

import pytest

from docbarge.extract.run import extract
from docbarge.extract.settings.options import Settings
from docbarge.formats.mail.mapi import Tag
from docbarge.formats.mail.pst import read_pst
from docbarge.formats.read import read_document
from docbarge.model.records import Status
from tests.formats.mail.pst_file import Item, pst_file
from tests.formats.mail.test_outlook import MARCH_2020
from tests.formats.opening import noise, opened
from tests.making import read_records


def mail(subject, *attachments, body="see below"):
    return Item(
        {Tag.SUBJECT: subject, Tag.BODY: body, Tag.MESSAGE_ID: f"<{subject}@example.org>"}, (), attachments
    )


def attached(name, content):
    return {Tag.FILE_NAME: name, Tag.ATTACHED: content}


def by_title(archive, records, data, **settings):
    (archive / "box.pst").write_bytes(data)
    extract(archive, records, settings=Settings(**settings))
    return {record.title: record for record in read_records(records).values()}


def test_an_item_becomes_a_mail_that_other_programs_can_open():
    values = {
        Tag.SUBJECT: "\x01\x05RE: Grüße 🙂",
        Tag.HTML_BODY: b"<p>first<p>second",
        Tag.SENDER_NAME: "Büro",
        Tag.SENDER_SMTP_ADDRESS: "sales@example.org",
        Tag.SENT: MARCH_2020,
        Tag.HEADERS: "X-Mailer: Post\r\nContent-Type: text/html\r\n",
    }
    people = [
        {Tag.SMTP_ADDRESS: f"{name}@example.org", Tag.RECIPIENT_KIND: kind}
        for name, kind in (("desk", 1), ("audit", 2))
    ]
    item = Item(values, people, [attached("Plan ü.bin", content := noise(100_000))])
    result = opened(read_pst, pst_file(("Inbox/2020", item)))
    assert result.reading.status is Status.OK
    (member,), message = (
        result.members,
        email.message_from_bytes(result.contents[0], policy=email.policy.default),
    )
    assert (member.name[:19], member.modified) == ("Inbox/2020/message-", "2020-03-01T12:30:00+00:00")
    assert [message[name] for name in ("subject", "from", "to", "cc", "x-mailer")] == [
        *("RE: Grüße 🙂", "Büro <sales@example.org>", "desk@example.org", "audit@example.org", "Post")
    ]
    assert message.get_body().get_content().split() == ["first", "second"]
    assert [(part.get_filename(), part.get_content()) for part in message.iter_attachments()] == [
        ("Plan ü.bin", content)
    ]


def test_attachments_and_attached_messages_are_members_with_stable_ids(archive, records):
    inner = mail("inner", attached("deep.txt", b"deepword"), body="innerword")
    first = (
        "Inbox",
        mail("outer", attached("note.txt", b"noteword"), {Tag.NAME: "fwd", Tag.ATTACHED: inner}),
    )
    found = by_title(archive, records, pst_file(first))
    assert {one.meta["status"] for one in found.values()} == {"ok"}
    assert (found["note.txt"].text, found["deep.txt"].text) == ("noteword", "deepword")
    assert found["deep.txt"].path == f"{found['outer'].path}!/fwd.eml!/deep.txt"
    assert "innerword" in found["inner"].text

    later = by_title(archive, records, pst_file(("Sent", mail("a")), ("Inbox", mail("b")), first))
    assert all(later[title].meta["id"] == one.meta["id"] for title, one in found.items())


def test_folders_can_be_excluded_and_lost_items_are_read_unless_they_may_be_from_one(archive, records):
    contact = Item({Tag.CLASS: "IPM.Contact", Tag.SUBJECT: "Pilot", 0x3A16: "Harbour Board"})
    custom = Item({Tag.CLASS: "Acme.Order", Tag.SUBJECT: "order"}, (), [attached("a.txt", b"word")])
    data = pst_file(
        ("Private", mail("secret")), ("Orders", custom), ("Contacts", contact), (None, mail("stray"))
    )
    assert "box.pst!/Lost items/" in by_title(archive, records, data, exclude="*.tmp")["stray"].path
    found = by_title(archive, records, data, exclude="Private/")
    assert found.keys() == {"box.pst", "Pilot", "order", "a.txt"}
    assert "Harbour Board" in found["Pilot"].text
    assert found["box.pst"].meta["error"] == "some items have lost their folder"


def test_damage_costs_only_its_message_and_shows_in_a_status(archive, records):
    data = pst_file(("Inbox", mail("first")), ("Inbox", mail("spoilt")), ("Inbox", mail("third")))
    start = data.rindex(b"\xec\xbc", 0, data.index("spoilt".encode("utf-16-le")))
    found = by_title(archive, records, data[:start] + b"\0\0" + data[start + 2 :])
    assert [found[title].meta["status"] for title in ("first", "third")] == ["ok", "ok"]
    assert "failed" in {one.meta["status"] for one in found.values()}


@pytest.mark.parametrize("seed", range(20))
def test_a_cut_or_spoilt_file_is_never_read_in_part_without_a_status(seed):
    data = pst_file(*(("Inbox", mail(f"s{n}", attached("a", noise(9000, n)))) for n in range(20)))
    whole, place = opened(read_pst, data).files, random.Random(seed).randrange(0x4400, len(data))
    spoilt = data[:place] if seed % 2 else data[:place] + noise(600) + data[place + 600 :]
    result = opened(read_document, spoilt, type="application/vnd.ms-outlook-pst")
    assert (
        result.reading.status is not Status.OK
        or not all(isinstance(one, bytes) for one in result.contents)
        or result.files == whole
    )

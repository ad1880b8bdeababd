import zlib

import pytest

from docbarge.formats.api import ReadFailure
from docbarge.model.records import Status
from tests.formats.pdf.making import locked, pdf, read, show, stream

NOTES = ("Café.txt", b"listed", "text/plain", "2019-03-04T00:00:00")
OBJECTS = {
    20: b"<</Type/Filespec/F(CAFE.TXT)/UF<feff00430061006600e9002e007400780074>/EF<</F 21 0 R>>>>",
    21: stream(
        zlib.compress(b"listed"), b"/Filter/FlateDecode/Subtype/text#2Fplain/Params<</ModDate(D:20190304)>>"
    ),
    22: b"<</Type/Filespec/F(pinned.csv)/EF<</F 23 0 R>>>>",
    23: stream(b"pinned"),
    24: b"<</Limits[(a)(a)]/Names[(a)20 0 R]>>",
}


def document(objects=None):
    return pdf(
        show("cover"),
        catalog=b"/Collection<<>>/Names<</EmbeddedFiles<</Kids[24 0 R]>>>>",
        page=b"/Annots[<</Subtype/FileAttachment/Rect[0 0 9 9]/FS 22 0 R>>]",
        objects=OBJECTS | (objects or {}),
    )


def members(data, engine, go_on=True):
    taken = []

    def take(member):
        try:
            with member.open() as content:
                taken.append((member.name, content.read(), member.type, member.modified))
        except ReadFailure as failure:
            taken.append((member.name, failure.cause))
        return go_on

    assert read(data, engine, take=take, known_passwords=lambda: ["sesame"]).status is Status.OK
    return taken


@pytest.mark.parametrize("data", [document(), locked(document(), "sesame")], ids=["plain", "locked"])
def test_listed_and_pinned_files_are_members(engine, data):
    assert members(data, engine) == [NOTES, ("pinned.csv", b"pinned", "", "")]


def test_a_limit_stops_the_members(engine):
    assert members(document(), engine, go_on=False) == [NOTES]


def test_a_lost_file_fails_alone_and_an_empty_one_does_not(engine):
    taken = members(document({21: None, 23: stream(b"")}), engine)
    assert taken == [("Café.txt", "corrupt"), ("pinned.csv", b"", "", "")]

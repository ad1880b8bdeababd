import zlib

import pytest

from docbarge.formats.pdf.pdfium.subtypes import has_only_links

LINKS = b"1 0 2 40 <</Subtype/Link>> <</Subtype /Type1/BaseFont/X>>" * 3000


def in_stream(packed):
    return b"5 0 obj<</Type/ObjStm/N 2/Filter/FlateDecode>>\nstream\r\n%b\nendstream" % packed


@pytest.mark.parametrize("wrap", [bytes, lambda objects: in_stream(zlib.compress(objects))])
@pytest.mark.parametrize("other", [b"", b"/Text", b"/Widget", b" 7 0 R", b"/Linked", b"/#54ext"])
def test_any_other_subtype_is_noticed(wrap, other):
    content = wrap(LINKS) + wrap(LINKS + (other and b"<</Subtype%b>>" % other))
    assert has_only_links(memoryview(content)) == (not other)


@pytest.mark.parametrize(
    "packed", [b"ciphered", zlib.compress(LINKS)[:-9], zlib.compress(b"\2" + LINKS)], ids=len
)
def test_an_object_stream_that_cannot_be_looked_into_leaves_doubt(packed):
    assert not has_only_links(memoryview(in_stream(packed)))

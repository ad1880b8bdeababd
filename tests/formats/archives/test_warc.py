import gzip

from docbarge.formats.archives.warc import read_warc
from docbarge.model.records import Cause, Status
from tests.formats.opening import opened


def record(kind, address, block):
    head = (
        f"WARC/1.0\r\nWARC-Type: {kind}\r\nWARC-Target-URI: {address}\r\nWARC-Date: 2019-03-04T12:00:00Z\r\n"
    )
    return f"{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(address, body, headers="Content-Type: text/html; charset=koi8-r", status=200):
    return record("response", address, f"HTTP/1.1 {status} X\r\n{headers}\r\n\r\n".encode() + body)


PACKED = gzip.compress(b"unpacked")
CRAWL = [
    record("request", "https://example.org/", b"GET / HTTP/1.1\r\n\r\n"),
    response("https://example.org/a?b=1", b"<p>page"),
    response("https://example.org/gone", b"not found", status=404),
    response(
        "http://example.org/z",
        b"%x\r\n%b\r\n0\r\n\r\n" % (len(PACKED), PACKED),
        "Content-Encoding: gzip\r\nTransfer-Encoding: chunked",
    ),
    response("http://example.org/br", b"\1\2\3", "Content-Encoding: br"),
    record("resource", "file:///notes.txt", b"some notes"),
]


def test_what_was_fetched_is_a_member_under_its_address():
    result = opened(read_warc, b"".join(CRAWL))
    assert result.files == {
        "example.org/a?b=1": b"<p>page",
        "example.org/z": b"unpacked",
        "example.org/br": Cause.NO_READER,
        "notes.txt": b"some notes",
    }
    page = result.members[0]
    assert (page.type, page.charset, page.modified) == ("text/html", "koi8-r", "2019-03-04T12:00:00+00:00")
    assert (result.reading.status, result.reading.meta["other-records"]) == (Status.OK, "2")


def test_a_cut_or_damaged_file_is_partial(capfd):
    cut = opened(read_warc, b"".join(CRAWL)[:-8])
    assert (cut.reading.error, cut.contents[-1]) == ("the file is cut short", Cause.CORRUPT)
    assert opened(read_warc, CRAWL[1] + b"junk\r\nmore junk\r\n" + CRAWL[5]).reading.status is Status.PARTIAL
    assert capfd.readouterr().err == ""

"""Web archives. Each page or file that was fetched is a member, named by its address."""

import re
from collections.abc import Iterator
from contextlib import redirect_stderr
from email.message import Message
from io import StringIO
from typing import Any, BinaryIO
from urllib.parse import unquote

from warcio.archiveiterator import WARCIterator

from docbarge.formats.api import Context, Member, ReadFailure, Reading
from docbarge.formats.containers import ContainerResult
from docbarge.formats.metadata import iso_date
from docbarge.formats.streams import CHUNK, CUT_SHORT, corrupt, errors_as_corrupt, stream
from docbarge.model.records import Cause

_WITH_CONTENT = ("response", "resource", "conversion")
_SCHEME = re.compile(r"\A<?\w+:/*|>\Z")
_ENCODINGS = ("", "identity", "gzip", "deflate")


def read_warc(file: BinaryIO, context: Context) -> Reading:
    result = ContainerResult(context)
    records = WARCIterator(file)
    try:
        while record := _next(records):
            context.beat()
            is_found = not record.http_headers or record.http_headers.get_statuscode().startswith("2")
            if record.rec_type not in _WITH_CONTENT or not is_found:
                result.leave_out("other-records")
            elif not result.take(_member(record)):
                break
            _read_to_end(record)
    except ReadFailure as failure:
        result.fault(failure.detail)
    return result.reading()


def _next(records: Any) -> Any:
    with errors_as_corrupt(), redirect_stderr(StringIO()):  # where warcio would quote the file
        return next(records, None)


def _member(record: Any) -> Member:
    claimed = Message()
    claimed["content-type"] = (record.http_headers or record.rec_headers).get_header("Content-Type", "")
    address = _SCHEME.sub("", record.rec_headers.get_header("WARC-Target-URI", ""))
    return Member(
        unquote(address),
        lambda: stream(_content(record)),
        modified=iso_date(record.rec_headers.get_header("WARC-Date", "")),
        type=claimed.get_content_type() if claimed["content-type"] else "",
        charset=claimed.get_content_charset(""),
    )


def _content(record: Any) -> Iterator[bytes]:
    encoding = record.http_headers.get_header("Content-Encoding", "").lower() if record.http_headers else ""
    if encoding not in _ENCODINGS:
        raise ReadFailure(Cause.NO_READER, "docbarge cannot undo this page's compression")
    content = record.content_stream()
    while True:
        with errors_as_corrupt(), redirect_stderr(StringIO()) as complaints:
            chunk = content.read(CHUNK)
        if complaints.getvalue():
            raise corrupt()
        if not chunk:
            break
        yield chunk
    _read_to_end(record)
    if record.rec_headers.get_header("WARC-Truncated"):
        raise corrupt("the crawler stored only its start")


def _read_to_end(record: Any) -> None:
    while record.raw_stream.read(CHUNK):
        pass
    if getattr(record.raw_stream, "limit", 0):
        raise corrupt(CUT_SHORT)

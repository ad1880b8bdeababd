"""The lines of a record file."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterator
from typing import IO, cast

from docbarge.errors import UsageError

_GZIP = b"\x1f\x8b"
MAX_LINE = 1100 << 20


def read_lines(file: IO[bytes], where: str) -> Iterator[bytes]:
    """Yields lines with their line endings, splitting only at LF. Gzip is detected from the content."""
    stream = io.BufferedReader(cast(io.RawIOBase, file), 1 << 20)
    source = gzip.GzipFile(fileobj=stream) if stream.peek(2).startswith(_GZIP) else stream
    try:
        if source.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UsageError(f"{where} is UTF-16, and records are UTF-8. Convert it with iconv -f UTF-16.")
        while line := source.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise UsageError(f"{where} has a line of over {MAX_LINE >> 20} MB. Is it a record file?")
            yield line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise UsageError(f"{where} is a damaged gzip file: {error}. Copy or write it again.") from None
    finally:
        if not stream.closed:
            stream.detach()  # the file is the caller's to close

"""Which of its parsers Tika loads.

It loads them anew for each file, and with all of them it tries four times to start Tesseract. That takes
longer than reading most files. Not every parser can be named in its configuration, so it gets the usual ones,
and a file that needs another is read again with all.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import IO

_USUAL = (
    *("microsoft.OfficeParser", "microsoft.ooxml.OOXMLParser", "microsoft.rtf.RTFParser"),
    *("odf.OpenDocumentParser", "microsoft.EMFParser", "microsoft.WMFParser"),
    *("image.ImageParser", "image.JpegParser", "image.TiffParser"),
)
_NAMED = "".join(f'<parser class="org.apache.tika.parser.{name}"/>' for name in _USUAL)


@contextmanager
def loading(*, every_parser: bool) -> Iterator[None]:
    file = _configuration()
    file.seek(0)
    file.write("<properties/>" if every_parser else f"<properties><parsers>{_NAMED}</parsers></properties>")
    file.truncate()
    os.putenv("PATH", os.devnull)  # so that no Tesseract is found
    try:
        yield
    finally:
        os.putenv("PATH", os.environ.get("PATH", os.defpath))


def lacked_a_parser(metadata: Mapping[str, Sequence[str]]) -> bool:
    """For the document, or for anything in it."""
    used = metadata.get("X-TIKA:Parsed-By-Full-Set", ())
    return not used or any(name.endswith(".EmptyParser") for name in used)


@cache  # Tika reads the variable once, and the file each time
def _configuration() -> IO[str]:
    file = tempfile.NamedTemporaryFile("w", suffix=".xml")  # noqa: SIM115
    os.environ["TIKA_CONFIG"] = file.name
    return file

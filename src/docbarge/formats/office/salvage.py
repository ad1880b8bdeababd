"""Recovers what text it can from a document that Tika failed to read."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO
from zipfile import ZipFile

from docbarge.formats.api import Context, Reading
from docbarge.formats.office.package import part
from docbarge.formats.office.xhtml import joined
from docbarge.model.records import Status
from docbarge.text import flatten

_TEXT_PART = re.compile(
    r"word/(document|header|footer|footnotes|endnotes|comments)\d*\.xml"
    r"|ppt/(slides|notesSlides|comments)/[^/]+\.xml|content\.xml|.*\.x?html?"
)
_NO_TEXT = re.compile(
    r"<(head|script|style|w:instrText|w:delText|mc:Fallback|wp:posOffset)\b.*?</\1>", re.DOTALL
)
_BREAK = re.compile(r"</?(?:\w+:)?(?:p|h[1-6]?|div|li|t[dh]|br|tab|s|line-break|text)(?:[\s/][^<>]*)?>")
_TAG = re.compile(r"<[^<>]*>")


def salvage(file: BinaryIO, package: ZipFile | None, context: Context) -> Reading | None:
    for texts in (_cells(file), _bare_parts(package)):
        text, cut = _up_to_the_limit(texts, context)
        if text:
            return Reading(
                Status.PARTIAL, "the document is damaged, so text may be missing", text=text, cut=cut
            )
    return None


def _up_to_the_limit(texts: Iterable[str], context: Context) -> tuple[str, bool]:
    kept, size = [], 0
    for text in map(flatten, texts):
        context.beat()
        kept.append(text)
        if (size := size + len(text)) > context.max_text:
            return joined(kept), True
    return joined(kept), False


def _cells(file: BinaryIO) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    file.seek(0)
    try:
        book = CalamineWorkbook.from_filelike(file)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python()
            yield name
            yield from (" ".join(map(_shown, row)) for row in rows)
    except CalamineError:
        return
    except BaseException as error:
        if type(error).__name__ != "PanicException":  # a Rust panic, whose class cannot be imported
            raise


def _shown(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def _bare_parts(package: ZipFile | None) -> Iterator[str]:
    for name in filter(_TEXT_PART.fullmatch, package.namelist()) if package else ():
        assert package
        xml = _NO_TEXT.sub("", part(package, name).decode(errors="replace"))
        yield html.unescape(_TAG.sub("", _BREAK.sub("\n", xml)))

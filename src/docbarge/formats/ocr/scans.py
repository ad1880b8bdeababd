"""Decides which pages of a document need OCR, and reuses the text from earlier runs where possible."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from docbarge.formats.api import Context, OcrPage, SettingKey
from docbarge.text import flatten


class Recognition(NamedTuple):
    texts: dict[int, str]  # by page index; pages that failed are left out
    illegible: list[int]


class Scans(NamedTuple):
    read: dict[int, OcrPage]
    failed: list[int]
    waiting: list[int]


def read_scans(
    scanned: Sequence[int],
    others: Sequence[int],
    recognise: Callable[[list[int]], Recognition],
    context: Context,
    *,
    suspected: Sequence[int] = (),
) -> Scans:
    """Returns the OCR results for the `scanned` pages and, with `--ocr always`, for the `others` too.

    Text from a different OCR language or version is kept until this run, or a later one, replaces it.
    The `suspected` pages are read too. Format version 1 did not read those, so no guess applies to them.
    """
    certain = set(scanned)
    read = {
        index: page for index, page in context.earlier_ocr.items() if index in certain or not page.is_guess
    }
    if not others or not context.ocr_always():
        others = [index for index in others if index in read] if context.options.ocr_is_off else []
        context.uses.update([SettingKey.OCR_OFF] if others else [])
    wanted, version = sorted({*scanned, *suspected, *others}), context.options.ocr_version
    read = {index: read[index] for index in wanted if index in read}
    due = [index for index in wanted if index not in read or read[index].version != version]
    if due and context.may_ocr:
        texts, illegible = recognise(due)
        read |= {index: OcrPage(flatten(text), version, index in illegible) for index, text in texts.items()}
        context.ocr_versions.add(version)
    context.ocr_versions.update(page.version for page in read.values())
    unread = [index for index in wanted if index not in read]
    return Scans(read, unread, []) if context.may_ocr else Scans(read, [], unread)

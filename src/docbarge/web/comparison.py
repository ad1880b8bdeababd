"""Writes a comparison as one self-contained HTML page."""

import re
import tempfile
from datetime import datetime
from difflib import SequenceMatcher
from importlib.resources import files
from pathlib import Path

from docbarge.compare import wording
from docbarge.compare.result import Comparison
from docbarge.errors import UsageError
from docbarge.storage.local import LocalStore
from docbarge.storage.places import STANDARD_STREAM
from docbarge.text import UNSPACED
from docbarge.web.rendering import TEMPLATES, literal

_SIGNATURE = b'<meta name="generator" content="docbarge compare">'
_SIGNED_WITHIN = 200
_STYLES = ("base.css", "comparison.css")


def write_report(result: Comparison, file: str | Path) -> None:
    """Writes the page atomically. Only its owner can read it, because it contains paths and excerpts."""
    check_report_place(file).write_bytes("", _page(result).encode())


def check_report_place(file: str | Path) -> LocalStore:
    """Returns the store for a report file, or raises if the report cannot be written there.

    A report may replace only an earlier report or an empty file, and its folder must be writable.
    """
    name = str(file)
    if name in ("", STANDARD_STREAM) or name.endswith("/") or "://" in name:
        raise UsageError("the HTML report needs a file on this machine. Name one, such as report.html.")
    try:
        store = LocalStore(Path(file))
        if not _is_replaceable(store):
            raise UsageError(f"{store.place} exists, and is not a report of compare. Name a new file.")
        tempfile.TemporaryFile(dir=next(filter(Path.exists, store.path.parents))).close()
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}. Name another file.") from None
    return store


def _is_replaceable(store: LocalStore) -> bool:
    if (entry := store.entry()) is None:
        return True
    if entry.is_folder or entry.is_special:
        return False
    with store.open("") as file:
        return not entry.size or _SIGNATURE in file.read(_SIGNED_WITHIN)


def _changed_words(text: str, other: str | None) -> list[tuple[str, bool]]:
    """Returns a value in pieces, each with whether the other side's value lacks it."""
    words, others = (re.findall(rf"[{UNSPACED}]|\w+|.", one, re.DOTALL) for one in (text, other or ""))
    changes = SequenceMatcher(None, words, others, autojunk=False).get_opcodes()
    return [("".join(words[start:end]), kind != "equal") for kind, start, end, _, _ in changes if start < end]


def _page(result: Comparison) -> str:
    style = "".join((files("docbarge.web") / "static" / name).read_text("utf-8") for name in _STYLES)
    template = TEMPLATES.get_template("comparison.html")
    return template.render(
        result=result,
        style=style,
        wording=wording,
        literal=literal,
        changed_words=_changed_words,
        made=datetime.now().astimezone(),
    )

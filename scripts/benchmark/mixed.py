"""`ingest` of Office files, HTML and mail against Tika: a folder of them, or ones made from its PDFs."""

import io
import random
from collections.abc import Callable
from email.message import EmailMessage
from html import escape
from pathlib import Path

import docx
import openpyxl
import pptx

from docbarge.formats.api import Context
from docbarge.formats.pdf.read import read_pdf
from docbarge.text import LINE_BREAK
from scripts.benchmark.contenders import Loads
from scripts.benchmark.measure import own_sandbox, race


def word(lines: list[str]) -> bytes:
    document = docx.Document()
    for start in range(0, len(lines), 5):
        document.add_paragraph(" ".join(lines[start : start + 5]))
    document.save(file := io.BytesIO())
    return file.getvalue()


def sheet(lines: list[str]) -> bytes:
    book = openpyxl.Workbook()
    for number, line in enumerate(lines):
        book.worksheets[0].append([number, line.lstrip("="), len(line) / 7])
    book.save(file := io.BytesIO())
    return file.getvalue()


def slides(lines: list[str]) -> bytes:
    deck = pptx.Presentation()
    for start in range(0, len(lines), 20):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, body.text = lines[start], "\n".join(lines[start + 1 : start + 8])
    deck.save(file := io.BytesIO())
    return file.getvalue()


def page(lines: list[str]) -> bytes:
    body = "\n".join(f'<p class="line">{escape(line)}</p>' for line in lines)
    return f'<!doctype html><meta charset="utf-8"><title>{escape(lines[0])}</title>{body}'.encode()


def mail(lines: list[str]) -> bytes:
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = "port@example.org", "pilots@example.org", lines[0]
    message["Date"] = "Mon, 04 Mar 2019 12:00:00 +0000"
    message.set_content("\n".join(lines[:40]))
    if len(lines) % 5 == 0:
        message.add_attachment(word(lines), "application", "octet-stream", filename="enclosure.docx")
    return bytes(message)


_KINDS: dict[str, tuple[Callable[[list[str]], bytes], int]] = {
    "docx": (word, 4),
    "xlsx": (sheet, 2),
    "pptx": (slides, 2),
    "html": (page, 6),
    "eml": (mail, 6),
}


def write_archive(texts: Path, archive: Path, files: int) -> None:
    """No two files are alike."""
    readings = (read_pdf(io.BytesIO(pdf.read_bytes()), Context("")) for pdf in sorted(texts.rglob("*.pdf")))
    lines = [line for one in readings for text in one.pages for line in text.split(LINE_BREAK) if line]
    chance, suffixes = (
        random.Random(1),
        [suffix for suffix, (_, share) in _KINDS.items() for _ in range(share)],
    )
    archive.mkdir()
    for number in range(files):
        start, suffix = chance.randrange(len(lines)), suffixes[number % len(suffixes)]
        content = _KINDS[suffix][0]([f"Notice {number}", *lines[start : start + chance.randint(20, 400)]])
        (archive / f"{number}.{suffix}").write_bytes(content)


def run(archive: Path, generate: int, rounds: int) -> None:
    with own_sandbox() as (server, scratch):
        loads, archive = Loads(server, scratch), archive.resolve()
        if generate:
            write_archive(archive, scratch / "mixed", generate)
            archive = scratch / "mixed"
        loads.docbarge(archive)  # warms the node
        race(
            {
                "docbarge ingest": lambda: loads.docbarge(archive),
                "Tika in batch mode, with bulks": lambda: loads.peer("tika", archive),
            },
            rounds,
        )

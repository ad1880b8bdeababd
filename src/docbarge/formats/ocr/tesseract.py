"""Runs the Tesseract program, and checks that it and its languages are installed."""

import os
import shutil
import subprocess
from dataclasses import dataclass

_PROGRAM = "tesseract"
MAX_SECONDS = 300  # for one run of Tesseract on one page
# Each package manager's command, its package for the program, and its package for a language.
_INSTALLERS = {
    "apt": ("sudo apt install", "tesseract-ocr", lambda name: f"tesseract-ocr-{name.replace('_', '-')}"),
    "dnf": ("sudo dnf install", "tesseract", lambda name: f"tesseract-langpack-{name}"),
    "brew": ("brew install", "tesseract", lambda name: "tesseract" if name == "eng" else "tesseract-lang"),
}


class OcrFailed(Exception):
    """Tesseract crashed, stalled or did not start."""


@dataclass(frozen=True)
class Word:
    text: str
    confidence: float  # 0 to 100
    paragraph: tuple[int, int]
    line: int  # within the paragraph
    box: tuple[int, int, int, int] = (0, 0, 0, 0)  # left, top, right, bottom


def recognise(picture: bytes, language: str) -> list[Word]:
    """Returns the words in an image file, in reading order."""
    # No resolution is passed: files often state a wrong one, and Tesseract estimates it from the letters.
    command = [_PROGRAM, "stdin", "stdout", "-l", language, "-c", "tessedit_create_tsv=1"]
    # Tesseract's own threads gain little, and compete for the CPU when every core already has a page.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=picture, env=environment, capture_output=True, timeout=MAX_SECONDS, check=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise OcrFailed from error
    rows = (line.split("\t") for line in done.stdout.decode(errors="replace").split("\n")[1:])
    return [
        Word(
            row[11].strip(),
            float(row[10]),
            (int(row[2]), int(row[3])),
            int(row[4]),
            _box(*map(int, row[6:10])),
        )
        for row in rows
        if len(row) == 12 and row[11].strip()
    ]


def _box(left: int, top: int, width: int, height: int) -> tuple[int, int, int, int]:
    return left, top, left + width, top + height


def install_advice(language: str) -> str:
    """Returns instructions for installing what is missing to read these languages, such as `eng+deu`.

    Returns "" if nothing is missing.
    """
    installed = languages()
    absent = [name for name in language.split("+") if name not in (installed or ())]
    if not absent:
        return ""
    what = "Tesseract is not installed" if installed is None else f"Tesseract lacks {', '.join(absent)}"
    manager = next(filter(shutil.which, _INSTALLERS), "apt")
    command, program, package_of = _INSTALLERS[manager]
    packages = [*([program] if installed is None else []), *map(package_of, absent)]
    return f"{what}: run `{command} {' '.join(dict.fromkeys(packages))}`."


def languages() -> frozenset[str] | None:
    """Returns the installed languages, or None if Tesseract cannot be run."""
    try:
        listing = subprocess.run([_PROGRAM, "--list-langs"], capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return frozenset(listing.stdout.decode(errors="replace").splitlines()[1:])

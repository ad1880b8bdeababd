"""The Tesseract program."""

import shutil
import subprocess

_PROGRAM = "tesseract"
# Each package manager's command, its package for the program, and its package for a language.
_INSTALLERS = {
    "apt": ("sudo apt install", "tesseract-ocr", lambda name: f"tesseract-ocr-{name.replace('_', '-')}"),
    "dnf": ("sudo dnf install", "tesseract", lambda name: f"tesseract-langpack-{name}"),
    "brew": ("brew install", "tesseract", lambda name: "tesseract" if name == "eng" else "tesseract-lang"),
}


def missing(language: str) -> str:
    """Nothing if Tesseract can read these languages, such as `eng+deu`. Else what to install, and how."""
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
    """Those that are installed, or None if the program does not run."""
    try:
        listing = subprocess.run([_PROGRAM, "--list-langs"], capture_output=True, timeout=60, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return frozenset(listing.stdout.decode(errors="replace").splitlines()[1:])

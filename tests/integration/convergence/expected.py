"""What the model expects of each index, and of each archive in it."""

import re
from dataclasses import dataclass, field, replace

from docbarge.extract.settings.options import Settings

EXCLUDES = {"private/": re.compile(r"(^|/)private/"), "secret*": re.compile(r"(^|/)secret")}
DEFAULTS = Settings(exclude=[], ocr="auto", ocr_language="eng")
# These keep out the options of the archive's other index.
FIRST_OPTIONS = replace(DEFAULTS, exclude="", constants="", pdf_engine="pdfium")


def in_english(found):
    return {(path, one.replace("deu", "eng")) for path, one in found}


@dataclass
class Choice:
    """An index's choice about restricted files."""

    wanted: str = "include"
    is_typed: bool = True  # every run gives it, until one has ended

    @property
    def skips(self):
        return self.wanted == "skip" and not self.is_typed


@dataclass
class Load:
    """One archive in one index. The sets of words have pairs of a path and a word in English."""

    root: str
    settings: Settings = DEFAULTS
    typed: Settings | None = FIRST_OPTIONS  # every run gives these, until one has ended
    enforced: set = field(default_factory=set)  # exclusions that a run has ended with
    recognised: set = field(default_factory=set)  # words from OCR that its record folder must have
    has_permissions: bool = True
    files: dict = field(default_factory=dict)  # as the last run found them, if it did all its work
    must_have: set = field(default_factory=set)
    may_have: set = field(default_factory=set)
    # Of those, the words that were open, and those that were restricted, at any run that may still count.
    open: set = field(default_factory=set)
    restricted: set = field(default_factory=set)

    def takes(self, path):
        return not any(EXCLUDES[pattern].search(path) for pattern in self.settings.exclude)

    def is_excluded(self, path):
        return any(EXCLUDES[pattern].search(path) for pattern in self.enforced)

    def taken(self, words):
        return {(path, one) for path, one in words if self.takes(path)}

    def allowed(self, choice):
        words = self.may_have & self.open if choice.skips else self.may_have
        return {(path, one) for path, one in words if not self.is_excluded(path)}

    def start(self, words, restricted):
        """From now on, any part of the archive's present state may have reached the index."""
        self.may_have |= self.taken(words)
        self.must_have &= self.taken(words)
        self.open |= words - restricted
        self.restricted |= restricted
        self.files = {}

    def end(self, words, restricted, *, is_whole):
        self.typed, self.enforced = None, set(self.settings.exclude)
        self.open -= restricted
        if is_whole:
            self.may_have, self.restricted, self.has_permissions = self.taken(words), set(restricted), True

    def change(self, what, number):
        now = self.settings
        if what in now.exclude:
            self.settings = replace(now, exclude=[one for one in now.exclude if one != what])
            self.typed = Settings(drop_exclude=what)
            self.enforced.remove(what)
        elif what in EXCLUDES:
            self.settings, self.typed = replace(now, exclude=[*now.exclude, what]), Settings(exclude=what)
        else:
            values = {
                "set": {"constants": f"batch={number}"},
                "language": {"ocr_language": "deu" if now.ocr_language == "eng" else "eng"},
                "ocr": {"ocr": "never" if now.ocr == "auto" else "auto"},
                "engine": {"pdf_engine": "pdfium" if now.pdf_engine == "pdfminer" else "pdfminer"},
            }[what]
            self.settings, self.typed = replace(now, **values), Settings(**values)
        self.recognised = {one for one in self.recognised if one.startswith(self.settings.ocr_language)}

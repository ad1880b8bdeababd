"""Settings, checked and made ready for the workers."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from docbarge.errors import UsageError
from docbarge.extract.context import MAX_TEXT, HtmlOptions, Options, Use
from docbarge.extract.fields import Fields, by_name
from docbarge.extract.passwords import Passwords, passwords_version
from docbarge.extract.reading import PdfEngine
from docbarge.extract.rules import Rules
from docbarge.extract.settings import Ocr, Settings
from docbarge.storage.store import Store

# Raise this when the same file would give another record, so that every file is read again.
READER_VERSION = 1
NO_LIMIT = 1 << 62
# A line of a record may have 256 MB.
_HIGHEST_MAX_TEXT = 200 << 20


@dataclass(frozen=True)
class Recipe:
    """How a run turns files into records."""

    root: str
    rules: Rules
    options: Options
    fields: Fields
    max_file_size: int
    follow_links: bool
    version: str  # of what every record depends on
    versions: Mapping[Use, str]
    store: Store | None = None  # of an archive in HDFS
    passwords: Passwords = field(default_factory=Passwords)
    may_ocr: bool = False
    plain: bool = False

    def spell(self, uses: Iterable[Use]) -> str:
        return " ".join(f"{use}={self.versions[use]}" for use in sorted(uses))

    def changed(self, spelled: str) -> set[Use]:
        """Those of the settings that a file was read with which are now otherwise."""
        return {use for use in Use if f"{use}=" in spelled and self.spell([use]) not in spelled}


def recipe_for(settings: Settings, root: str) -> Recipe:
    options = Options(
        pdf_engine=PdfEngine(settings.pdf_engine or PdfEngine.PDFIUM),
        html=_html_options(settings),
        ocr_always=settings.ocr == Ocr.ALWAYS,
        ocr_language="+".join(re.findall(r"[^\s+,]+", settings.ocr_language or "")) or Options.ocr_language,
        max_text=settings.max_text or MAX_TEXT,
    )
    if options.max_text > _HIGHEST_MAX_TEXT:
        raise UsageError(f"--max-text can be at most {_HIGHEST_MAX_TEXT >> 20} MB.")
    fields = Fields(by_name("--set", settings.constants), by_name("--field", settings.fields))
    max_file_size = min(settings.max_file_size or NO_LIMIT, NO_LIMIT)
    values = {
        Use.PDF_ENGINE: options.pdf_engine.value,
        Use.HTML: (options.html.metatags, options.html.select, sorted(options.html.capture.items())),
        Use.OCR_ALWAYS: options.ocr_always,
        Use.OCR_LANGUAGE: options.ocr_language,
        Use.PASSWORDS: passwords_version(settings.passwords),
        Use.PATTERNS: (list(settings.include or ()), list(settings.exclude or ()), bool(settings.hidden)),
        Use.MAX_FILE_SIZE: max_file_size,
        Use.MAX_TEXT: options.max_text,
    }
    return Recipe(
        root=root,
        rules=Rules(settings),
        options=options,
        fields=fields,
        max_file_size=max_file_size,
        follow_links=bool(settings.follow_links),
        version=_digest((READER_VERSION, sorted(fields.constants.items()), sorted(fields.keys.items()))),
        versions={use: _digest(value) for use, value in values.items()},
    )


def _html_options(settings: Settings) -> HtmlOptions:
    names = (name.strip().lower() for typed in settings.metatags or () for name in re.split("[,;]", typed))
    metatags = sorted({name.removeprefix("metatag.") for name in names if name})
    html = HtmlOptions(
        [] if "*" in metatags else metatags,
        (settings.select or "").strip(),
        by_name("--capture", settings.capture),
    )
    if html.select or html.capture:
        from docbarge.extract.html.selectors import check_selector

        for selector in filter(None, [html.select]):
            check_selector(selector, capture=False)
        for selector in (selector for selectors in html.capture.values() for selector in selectors):
            check_selector(selector, capture=True)
    return html


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:8]

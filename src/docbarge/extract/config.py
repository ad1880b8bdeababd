"""Settings, checked and made ready for the workers."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from urllib.parse import quote, unquote

from docbarge.errors import UsageError
from docbarge.extract.own_fields import OwnFields, by_name
from docbarge.extract.passwords import Passwords, passwords_version
from docbarge.extract.settings import Ocr, Settings
from docbarge.formats.api import MAX_TEXT, HtmlOptions, PdfEngine, ReaderOptions, SettingKey, version_of
from docbarge.formats.detect import UNKNOWN
from docbarge.formats.read import reader_version
from docbarge.parts.rows import Row
from docbarge.sources.patterns import Rules
from docbarge.storage.store import Store

NO_LIMIT = 1 << 62
# A line of a record may have 256 MB.
_HIGHEST_MAX_TEXT = 200 << 20


@dataclass(frozen=True)
class ExtractConfig:
    """How a run turns files into records."""

    root: str
    rules: Rules
    options: ReaderOptions
    fields: OwnFields
    max_file_size: int
    follow_links: bool
    fields_version: str
    versions: Mapping[SettingKey, str]
    store: Store | None = None  # of an archive in HDFS
    passwords: Passwords = field(default_factory=Passwords)
    may_ocr: bool = False
    retry_failed: bool = False
    plain: bool = False

    def spell(self, uses: Iterable[SettingKey]) -> set[str]:
        return {f"{use}={self.versions[use]}" for use in uses}

    def outdated(self, uses: str) -> set[str]:
        """Of a row's `uses`: the settings that have changed since, and the types whose reader has."""
        pairs = (use.split("=") for use in uses.split())
        return {name for name, version in pairs if version != self._present_version(name)}

    def as_present(self, uses: str, only: SettingKey | None = None) -> str:
        """A row's `uses`, with today's version of all of them or of one."""
        pairs = (use.split("=") for use in uses.split())
        now = {
            f"{name}={self._present_version(name) if only in (None, name) else version}"
            for name, version in pairs
        }
        return " ".join(sorted(now))

    def _present_version(self, name: str) -> str:
        return reader_version(unquote(name)) if "/" in name else self.versions[SettingKey(name)]

    def relative(self, path: str) -> str:
        """A recorded path, as patterns see it."""
        return path.removeprefix(self.root).lstrip("/")


def reader_use(mime: str, version: str = "") -> str:
    """For a row's `uses`. A container may claim any text as a member's type, and the slash marks a type."""
    mime = mime if "/" in mime else UNKNOWN
    return f"{quote(mime, '/+', errors='replace')}={version or reader_version(mime)}"


def depends_on_path(row: Row) -> bool:
    """Whether the same content might give another reading in another place."""
    return bool(row.skipped) or f"{SettingKey.PASSWORDS}=" in row.uses


def make_config(settings: Settings, root: str, watched: Sequence[str] = ()) -> ExtractConfig:
    options = ReaderOptions(
        pdf_engine=PdfEngine(settings.pdf_engine or PdfEngine.PDFIUM),
        html=_html_options(settings),
        ocr_always=settings.ocr == Ocr.ALWAYS,
        ocr_is_off=settings.ocr == Ocr.NEVER,
        ocr_language="+".join(re.findall(r"[^\s+,]+", settings.ocr_language or ""))
        or ReaderOptions.ocr_language,
        max_text=settings.max_text or MAX_TEXT,
    )
    if options.max_text > _HIGHEST_MAX_TEXT:
        raise UsageError(f"--max-text can be at most {_HIGHEST_MAX_TEXT >> 20} MB.")
    fields = OwnFields(by_name("--set", settings.constants), by_name("--field", settings.fields))
    max_file_size = min(settings.max_file_size or NO_LIMIT, NO_LIMIT)
    values = {
        SettingKey.PDF_ENGINE: options.pdf_engine.value,
        SettingKey.HTML: (options.html.metatags, options.html.select, sorted(options.html.capture.items())),
        SettingKey.OCR_ALWAYS: options.ocr_always,
        SettingKey.OCR_OFF: options.ocr_is_off,
        SettingKey.TIKA: find_spec("iscc_tika") is not None,
        SettingKey.PASSWORDS: passwords_version(settings.passwords),
        SettingKey.PATTERNS: (
            list(settings.include or ()),
            list(settings.exclude or ()),
            bool(settings.hidden),
        ),
        SettingKey.MAX_FILE_SIZE: max_file_size,
        SettingKey.MAX_TEXT: options.max_text,
    }
    return ExtractConfig(
        root=root,
        rules=Rules(settings, watched),
        options=options,
        fields=fields,
        max_file_size=max_file_size,
        follow_links=bool(settings.follow_links),
        # Stored rows have this value, so its form must stay.
        fields_version=version_of((1, sorted(fields.constants.items()), sorted(fields.keys.items()))),
        versions={use: version_of(value) for use, value in values.items()},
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
        from docbarge.formats.html import check_selector

        for selector in filter(None, [html.select]):
            check_selector(selector, capture=False)
        for selector in (selector for selectors in html.capture.values() for selector in selectors):
            check_selector(selector, capture=True)
    return html

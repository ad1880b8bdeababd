"""The validated form of the settings that workers use, and the versions that detect changed settings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from importlib.util import find_spec

from docbarge.charsets import known_charset
from docbarge.enrich.api import Enricher, EnricherOptions
from docbarge.enrich.ocr import Ocr
from docbarge.enrich.registry import chosen_enrichers
from docbarge.errors import UsageError
from docbarge.extract.settings.options import OcrMode, Settings
from docbarge.extract.settings.own_fields import OwnFields, by_name
from docbarge.extract.settings.passwords import Passwords, passwords_version
from docbarge.folder.rows import Dependency, Row, decode_uses, encode_uses
from docbarge.formats.api import MAX_TEXT, PdfEngine, SettingKey, version_of
from docbarge.formats.read import reader_version
from docbarge.model.vectors import VectorModel
from docbarge.sources.patterns import Rules
from docbarge.sources.source import Source

NO_LIMIT = 1 << 62
# A record's line is limited to 1,100 MB.
_HIGHEST_MAX_TEXT = 1 << 30


@dataclass(frozen=True, kw_only=True)
class ExtractConfig(EnricherOptions):
    """Everything that decides how a file becomes records: the settings in force, checked and parsed."""

    source: Source
    root: str  # what is recorded in place of the source's own path
    rules: Rules
    fields: OwnFields
    max_file_size: int
    passwords_version: str
    has_tika: bool
    enrichers: tuple[Enricher, ...] = ()  # those that are turned on
    # These are set for each pass that reads files.
    passwords: Passwords = field(default_factory=Passwords)
    running: frozenset[str] = frozenset()  # the names of the costly enrichers that run in it
    retry_failed: bool = False
    plain: bool = False

    @cached_property
    def versions(self) -> dict[SettingKey, str]:
        """The version of each setting. These are stored in rows, so their calculation must not change."""
        values = {
            SettingKey.PDF_ENGINE: self.pdf_engine.value,
            SettingKey.HTML: (self.metatags, self.select, sorted(self.capture.items())),
            SettingKey.CHARSET: self.charset,
            SettingKey.OCR_ALWAYS: self.ocr_always,
            SettingKey.OCR_OFF: self.ocr_is_off,
            SettingKey.TIKA: self.has_tika,
            SettingKey.PASSWORDS: self.passwords_version,
            SettingKey.PATTERNS: self.rules.settings,
            SettingKey.EXCLUDES_FOLDERS: self.rules.may_exclude_folders,
            SettingKey.MAX_FILE_SIZE: self.max_file_size,
            SettingKey.MAX_TEXT: self.max_text,
        }
        return {key: version_of(value) for key, value in values.items()}

    def uses_of(self, keys: Iterable[SettingKey]) -> set[Dependency]:
        return {(key, self.versions[key]) for key in keys}

    def outdated(self, row: Row) -> set[str]:
        """Returns the settings and the MIME types under which the document would now be read differently.

        This is the one test of whether a reading is current.
        """
        changed = {name for name, version in decode_uses(row.uses) if version != self._present_version(name)}
        if row.largest > self.max_file_size:
            changed.add(SettingKey.MAX_FILE_SIZE)
        if row.longest > self.max_text:
            changed.add(SettingKey.MAX_TEXT)
        return changed

    def with_current_versions(self, uses: str, only: SettingKey | None = None) -> str:
        """Returns a row's `uses` with the current version of every dependency, or of `only` that one."""
        return encode_uses(
            (name, self._present_version(name) if only in (None, name) else version)
            for name, version in decode_uses(uses)
        )

    @property
    def may_ocr(self) -> bool:
        return Ocr.name in self.running

    @cached_property
    def text_enrichers(self) -> list[Enricher]:
        """Those that work on a record's text, which are all but OCR."""
        return [one for one in self.enrichers if not isinstance(one, Ocr)]

    @cached_property
    def all_tags(self) -> str:
        """What `Row.enriched` holds once every enricher has seen the whole file."""
        return " ".join(one.tag for one in self.text_enrichers)

    def without_turned_off(self, enriched: str) -> str:
        names = {one.name for one in self.text_enrichers}
        return " ".join(tag for tag in enriched.split() if tag.partition("=")[0] in names)

    @cached_property
    def costly_enrichers(self) -> list[Enricher]:
        return [one for one in self.enrichers if one.is_costly]

    def lacks(self, enricher: Enricher) -> str:
        """Says what an enricher lacks on this machine. Each is asked only once."""
        if enricher.name not in self._lacking:
            self._lacking[enricher.name] = enricher.lacks()
        return self._lacking[enricher.name]

    @cached_property
    def _lacking(self) -> dict[str, str]:
        return {}

    def __getstate__(self) -> dict[str, object]:
        """Leaves out what is cached, since another machine may lack other things."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def _present_version(self, name: str) -> str:
        return self.versions[SettingKey(name)] if name in self.versions else reader_version(name)

    def relative(self, path: str) -> str:
        """Returns a recorded path relative to the root, which is what patterns are matched against."""
        return path.removeprefix(self.root).lstrip("/")


def make_config(
    settings: Settings,
    source: Source,
    root: str,
    watched: Sequence[str] = (),
    model: VectorModel | None = None,
) -> ExtractConfig:
    tags = (name.strip().lower() for typed in settings.metatags or () for name in re.split("[,;]", typed))
    metatags = sorted({name.removeprefix("metatag.") for name in tags if name})
    languages = re.findall(r"[^\s+,]+", settings.ocr_language or "")
    config = ExtractConfig(
        pdf_engine=PdfEngine(settings.pdf_engine or PdfEngine.PDFIUM),
        metatags=[] if "*" in metatags else metatags,
        select=(settings.select or "").strip(),
        capture=by_name("--capture", settings.capture),
        ocr_always=settings.ocr == OcrMode.ALWAYS,
        ocr_is_off=settings.ocr == OcrMode.NEVER,
        ocr_language="+".join(languages),
        charset=known_charset(settings.charset or ""),
        max_text=settings.max_text or MAX_TEXT,
        model=model,
        source=replace(
            source, follow_links=bool(settings.follow_links), share_root=settings.share_root or ""
        ),
        root=root,
        rules=Rules(
            settings.include or (), settings.exclude or (), hidden=bool(settings.hidden), watched=watched
        ),
        fields=OwnFields(by_name("--set", settings.constants), by_name("--field", settings.fields)),
        max_file_size=min(settings.max_file_size or NO_LIMIT, NO_LIMIT),
        passwords_version=passwords_version(settings.passwords),
        has_tika=find_spec("iscc_tika") is not None,
    )
    if config.max_text > _HIGHEST_MAX_TEXT:
        raise UsageError(f"--max-text can be at most {_HIGHEST_MAX_TEXT >> 20} MB.")
    if settings.charset and not config.charset:
        raise UsageError(
            f"--charset {settings.charset} is no charset. Name one such as cp1250, cp850 or mac-roman."
        )
    if config.select or config.capture:
        _check_selectors(config)
    return replace(config, enrichers=chosen_enrichers(settings.enrich or (), config))


def _check_selectors(config: ExtractConfig) -> None:
    from docbarge.formats.html import check_selector  # imported late: it is slow to load and rarely needed

    if config.select:
        check_selector(config.select, capture=False)
    for selectors in config.capture.values():
        for selector in selectors:
            check_selector(selector, capture=True)

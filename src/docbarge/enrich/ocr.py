"""OCR. The readers run it, since only they can draw a page and merge its words with the page's own."""

from docbarge.enrich.api import DocumentText, Enricher
from docbarge.folder.rows import Row
from docbarge.formats.api import ReaderOptions

_PAGE_WORK = 8_000_000


class Ocr(Enricher):
    name = "ocr"
    is_default = is_costly = True

    def __init__(self, options: ReaderOptions) -> None:
        self.version, self._language = options.ocr_version, options.ocr_language

    def wants(self, document: DocumentText) -> bool:
        return False  # it needs no text, but the file

    def lacks(self) -> str:
        from docbarge.formats.ocr.tesseract import install_advice

        return install_advice(self._language)

    @property
    def label(self) -> str:
        return "OCR"

    def is_due(self, row: Row) -> bool:
        """Whether some page has no text from OCR yet, or has it from another language or version."""
        return bool(row.scans) or row.ocr not in ("", self.version)

    def work(self, row: Row) -> int:
        return max(row.scans, 1) * _PAGE_WORK

"""What an enricher is, and what it is given. `docs/architecture.md` shows how to add one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from docbarge.folder.rows import Row
from docbarge.formats.api import ReaderOptions
from docbarge.model.vectors import VectorModel

# What an enricher found in one document. A name has lower-case letters, digits, _ and -. It fills the field
# of that name if `model/fields.py` marks one as `is_enriched`, and otherwise an own field. A value is a
# string or a list of strings, except for the packed vectors.
Fields = Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class EnricherOptions(ReaderOptions):
    model: VectorModel | None = None  # if `meaning` is on


class DocumentText:
    """A document as an enricher sees it. It has no path, since copies of a file share their results."""

    def __init__(
        self, type: str, pieces: Sequence[bytes], page_starts: Sequence[int] = (), title: str = ""
    ) -> None:
        self.type = type  # the MIME type
        self.title = title  # its own, and never the name of its file
        self.page_starts = page_starts  # in characters
        self.pieces = pieces  # the text in UTF-8
        self.size = sum(map(len, pieces))  # it can be hundreds of megabytes

    @cached_property
    def text(self) -> str:
        return b"".join(self.pieces).decode()

    def excerpt(self, start: int, size: int) -> str:
        """Returns about `size` bytes of the text from the byte `start` on, without decoding the rest."""
        if start + size <= len(self.pieces[0]):
            return self.pieces[0][start : start + size].decode(errors="ignore")
        found = []
        for piece in self.pieces:
            found.append(piece[max(start, 0) : max(start + size, 0)])
            start -= len(piece)
        return b"".join(found).decode(errors="ignore")


class Enricher:
    """Adds fields to documents. A subclass needs `name`, `version` and `run`.

    Results are stored with the records, and copied to every document with the same content. So a costly
    one computes nothing again until the version or the text changes.
    """

    name: ClassVar[str]  # for --enrich; in lower case
    version: int | str  # without spaces
    is_default: ClassVar[bool] = False
    # A cheap enricher runs in the worker, right after the reader. A costly one runs in a pass of its own,
    # once everything else can be searched.
    is_costly: ClassVar[bool] = False
    batch_size: ClassVar[int] = 32  # for a costly one. A batch has documents of only one file

    # The worker sets these. Call `beat` during long work, or the file times out.
    beat: Callable[[], None] = staticmethod(lambda: None)
    cores: Callable[[], int] = staticmethod(lambda: 1)  # how many it may use now

    def __init__(self, options: EnricherOptions) -> None:
        """It is created in every run and pickled for the workers, so load a model in `run`, not here."""

    def wants(self, document: DocumentText) -> bool:
        return document.size > 0

    def run(self, documents: Sequence[DocumentText]) -> Sequence[Fields]:
        """Returns the fields of each document, in order."""
        raise NotImplementedError

    def lacks(self) -> str:
        """Says what to install if it cannot run on this machine. Its documents then wait."""
        return ""

    # The rest needs to be changed only for an enricher that works inside the readers, as OCR does.

    @property
    def label(self) -> str:
        return self.name

    @cached_property
    def tag(self) -> str:
        """What `Row.enriched` holds once the enricher has seen a whole file."""
        return f"{self.name}={self.version}"

    def is_due(self, row: Row) -> bool:
        """Whether it still has work to do on a file, or may have on a member."""
        return self.tag not in row.enriched.split()

    def lacks_for(self, *rows: Row) -> str:
        """Says what to install, if it is due on these files only for the lack of that. They then wait."""
        return ""

    def failures(self, row: Row) -> int:
        """Returns in how many runs this version has failed on a file. `Row.enriched` has that after a `!`."""
        tags = (tag.partition("!") for tag in row.enriched.split())
        return next((int(count) for tag, _, count in tags if tag == self.tag and count), 0)

    def work(self, row: Row) -> int:
        """Estimates what a file costs, as the number of bytes that a reader takes in the same time."""
        return (row.longest + 1000) * (row.members + 1) * 100

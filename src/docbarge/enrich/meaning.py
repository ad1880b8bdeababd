"""Vectors for the passages of a text, so that `ask` finds them in other words too."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TYPE_CHECKING

from docbarge.detect_language import can_detect, detect
from docbarge.enrich.api import DocumentText, Enricher, EnricherOptions, Fields
from docbarge.folder.rows import Row
from docbarge.model.vectors import MAX_VECTORS, MEANING, PACKED, pack
from docbarge.text import LINE_BREAK

if TYPE_CHECKING:
    from docbarge.embedding.encoder import Encoder, Vector

_PASSAGES_VERSION = 1
_LONGEST = 8_000_000  # bytes of a text that are looked at. They give more than MAX_VECTORS
_LONGEST_TITLE = 100
_FEWEST_LETTERS = 0.3  # of a passage's characters. A model cannot tell tables of numbers apart
_FOREIGN_PERCENT = 70
_AT_ONCE = 64
_WORK_PER_BYTE = 700


class Meaning(Enricher):
    name = MEANING
    is_costly = True

    def __init__(self, options: EnricherOptions) -> None:
        assert options.model, "the archive chooses it"
        self._model = options.model
        self.version = f"{_PASSAGES_VERSION}-{self._model.key}"

    def lacks(self) -> str:
        from docbarge.embedding.models import NoModel, prepared

        try:
            prepared(self._model)
        except NoModel as error:
            return str(error)[:1].upper() + str(error)[1:]
        return ""

    def work(self, row: Row) -> int:
        return max(min(row.longest, _LONGEST), row.size if row.members else 0) * _WORK_PER_BYTE + 1

    def run(self, documents: Sequence[DocumentText]) -> list[Fields]:
        from docbarge.embedding.models import encoder_of

        encoder = encoder_of(self._model)
        return [self._fields(encoder, document) for document in documents]

    def _fields(self, encoder: "Encoder", document: DocumentText) -> Fields:
        text = document.excerpt(0, _LONGEST)
        spans = list(islice(self._spans(encoder, document, text), MAX_VECTORS))
        passages = model_inputs(text, document.title, spans)
        distinct = list(dict.fromkeys(passages))
        vectors: dict[str, Vector] = {}
        for first in range(0, len(distinct), _AT_ONCE):
            some = distinct[first : first + _AT_ONCE]
            with ThreadPoolExecutor(cores := self.cores()) as threads:
                each = threads.map if cores > 1 else map
                vectors.update(zip(some, each(encoder.of_passage, some), strict=True))
            self.beat()
        return {PACKED: pack(self._model, spans, b"".join(vectors[one].tobytes() for one in passages))}

    def _spans(self, encoder: "Encoder", document: DocumentText, text: str) -> Iterator[tuple[int, int]]:
        """Leaves out the passages for which a vector would mislead. They are still found by their words."""
        from docbarge.model.passages import Passages, lists_pages

        detects, passages = (
            can_detect(),
            Passages(text, document.page_starts, document.type),
        )
        for start, end in passages:
            self.beat()
            passage = text[start:end]
            if sum(map(str.isalpha, passage)) < _FEWEST_LETTERS * len(passage) or lists_pages(
                passage, len(document.page_starts)
            ):
                continue
            shares = detect(passage).shares if detects else {}
            if sum(share for code, share in shares.items() if not encoder.knows(code)) < _FOREIGN_PERCENT:
                yield from passages.parts_of((start, end))


def model_inputs(text: str, title: str, spans: Iterable[tuple[int, int]]) -> list[str]:
    """Puts the title, or else the first line, before each span. Few name their subject, and questions do."""
    about = (title or text[:_LONGEST_TITLE].partition(LINE_BREAK)[0])[:_LONGEST_TITLE]
    return [f"{about}: {text[start:end]}" if start or title else text[:end] for start, end in spans]

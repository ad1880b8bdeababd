"""Scoring passages by how near their vectors are to the question's."""

import base64
import heapq
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from docbarge.model.vectors import PACKED, VectorModel
from docbarge.search.ask.texts import Document

if TYPE_CHECKING:
    from docbarge.embedding.encoder import Vector

_RANK_OF_ZERO = 100


class Near(NamedTuple):
    score: float
    document: Document
    start: int  # in the whole text
    end: int


class MeaningRanking:
    """The nearest passage scores 1, and the hundredth 0. Models differ too much for a fixed scale."""

    def __init__(self, questions: Mapping[VectorModel, "Vector"], documents: Iterable[Document]) -> None:
        self._scores: dict[Document, list[float]] = {}
        documents = [document for document in documents if document.fields.get(PACKED, {}).get("spans")]
        for model, question in questions.items():
            self._add(question, [one for one in documents if one.fields[PACKED]["key"] == model.key])

    def __bool__(self) -> bool:
        return bool(self._scores)

    def best(self, count: int) -> list[Near]:
        every = ((score, one, n) for one, scores in self._scores.items() for n, score in enumerate(scores))
        best = heapq.nlargest(count, every, key=lambda found: found[0])
        return [Near(score, one, *one.fields[PACKED]["spans"][2 * n : 2 * n + 2]) for score, one, n in best]

    def at(self, document: Document, position: int) -> float | None:
        """Returns the score of the passage at a position, if it has a vector."""
        if document not in self._scores:
            return None
        edges = bisect_right(document.fields[PACKED]["spans"], position)
        return self._scores[document][edges // 2] if edges % 2 else None

    def _add(self, question: "Vector", documents: list[Document]) -> None:
        import numpy as np

        if not documents:
            return
        packed = [base64.b64decode(one.fields[PACKED]["vectors"]) for one in documents]
        vectors = np.frombuffer(b"".join(packed), np.int8).reshape(-1, len(question)).astype(np.float32)
        # A product of matrices would start the threads of a BLAS, which take longer than this.
        nearness = np.einsum("ij,j", vectors, question.astype(np.float32)) / np.sqrt(
            np.einsum("ij,ij->i", vectors, vectors)
        )
        highest, lowest = np.sort(nearness)[::-1][:_RANK_OF_ZERO][[0, -1]]
        scores = (nearness - lowest) / (highest - lowest) if highest > lowest else np.ones_like(nearness)
        ends = np.cumsum([len(one) // len(question) for one in packed])
        self._scores.update(
            zip(documents, (part.tolist() for part in np.split(scores, ends[:-1])), strict=True)
        )

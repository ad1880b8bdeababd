"""Scoring passages by how near their vectors are to the question's."""

import base64
import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from operator import itemgetter
from typing import TYPE_CHECKING

from docbarge.model.vectors import PACKED, VectorModel
from docbarge.search.ask.texts import Document

if TYPE_CHECKING:
    from docbarge.embedding.encoder import Vector

_RANK_OF_ZERO = 100
_OF_FEW = 0.1  # how much lower the hundredth cosine is taken to be, if there are only a few
_OF_NEIGHBOURS = 0.15  # the part of a vector's score that comes from the one before and the one after


class MeaningRanking:
    """The nearest vector scores 1, and the hundredth 0. Models differ too much for a fixed scale."""

    def __init__(self, questions: Mapping[VectorModel, "Vector"], documents: Iterable[Document]) -> None:
        self._scores: dict[Document, list[float]] = {}
        documents = [document for document in documents if document.fields.get(PACKED, {}).get("spans")]
        for model, question in questions.items():
            if of_model := [one for one in documents if one.fields[PACKED]["key"] == model.key]:
                self._add(question, of_model)

    def __bool__(self) -> bool:
        return bool(self._scores)

    def nearest(self, count: int) -> list[tuple[Document, int]]:
        """Returns the documents of the nearest vectors, each with a position in its whole text."""
        every = ((s, one, n) for one, scores in self._scores.items() for n, s in enumerate(scores) if s >= 0)
        best = heapq.nlargest(count, every, key=itemgetter(0))
        return [(one, one.fields[PACKED]["spans"][2 * number]) for _, one, number in best]

    def score(self, document: Document, start: int, end: int) -> float | None:
        """Returns the best score among the vectors of a stretch of the whole text, if it has any."""
        if document not in self._scores:
            return None
        edges = document.fields[PACKED]["spans"]
        first, last = bisect_right(edges, start) // 2, (bisect_left(edges, end) + 1) // 2
        return max(self._scores[document][first:last], default=None)

    def _add(self, question: "Vector", documents: list[Document]) -> None:
        import numpy as np

        direction, each = (question / np.linalg.norm(question)).astype(np.float32), []
        for document in documents:
            packed = base64.b64decode(document.fields[PACKED]["vectors"])
            vectors = np.frombuffer(packed, np.int8).reshape(-1, len(question)).astype(np.float32)
            # A product of matrices would start the threads of a BLAS, which takes longer than this.
            products = np.einsum("ij,j", vectors, direction)
            own = products / np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            around = np.concatenate([own[:1], own[:-1]]) + np.concatenate([own[1:], own[-1:]])
            each.append(own + _OF_NEIGHBOURS * (around / 2 - own))
        best = np.sort(np.concatenate(each))[::-1][:_RANK_OF_ZERO]
        width = best[0] - best[-1] + _OF_FEW * (1 - len(best) / _RANK_OF_ZERO)
        for document, scores in zip(documents, each, strict=True):
            self._scores[document] = (1 - (best[0] - scores) / (width or 1)).tolist()

"""How the vectors of a text's passages are stored, in its record and in its document.

Both hold them packed under `PACKED`. The server also gets them as lists of numbers, in a field that it
indexes but does not keep. That field is named after the model, so vectors of two models are never compared.
"""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from docbarge.model.records import BadRecord

MEANING = "meaning"  # the enricher that makes them
PACKED = "passage_vectors"
UNPACKED = f"{PACKED}_*"
EITHER_FORM = f"{PACKED}*"
MODEL_KEY = f"{PACKED}.key"
MAX_VECTORS = 10_000  # of one text. A server takes no more nested objects in a document

_KEY = re.compile("[0-9a-f]{12}")


@dataclass(frozen=True)
class VectorModel:
    """Names the exact model that made some vectors."""

    name: str  # on huggingface.co, or the absolute path of a folder
    revision: str  # its commit there; empty for a folder
    key: str  # a hash that is the same wherever the model is
    dimensions: int

    @property
    def field(self) -> str:
        return f"{PACKED}_{self.key}"

    @property
    def exact_name(self) -> str:
        """What --model takes for exactly this one."""
        return f"{self.name}@{self.revision}" if self.revision else self.name

    @classmethod
    def of(cls, stored: Mapping[str, Any] | None) -> "VectorModel | None":
        return cls(*(stored[name] for name in cls.__dataclass_fields__)) if stored else None


def pack(model: VectorModel, spans: Sequence[tuple[int, int]], vectors: bytes) -> dict[str, Any]:
    """`vectors` has one signed byte for each dimension of each span."""
    edges = [edge for span in spans for edge in span]
    return vars(model) | {"spans": edges, "vectors": base64.b64encode(vectors).decode()}


def unpacked_field(packed: Mapping[str, Any]) -> dict[str, list[dict[str, list[int]]]]:
    """Returns the field that the server indexes. Raises BadRecord if `packed` is not from `pack`."""
    try:
        _, _, key, size = (packed[name] for name in VectorModel.__dataclass_fields__)
        numbers = memoryview(base64.b64decode(packed["vectors"], validate=True)).cast("b")
        if not _KEY.fullmatch(key) or len(numbers) * 2 != len(packed["spans"]) * size:
            raise ValueError
        starts = range(0, len(numbers), size)
    except (KeyError, TypeError, ValueError):
        raise BadRecord(f'"{PACKED}" is not as docbarge writes it') from None
    return {f"{PACKED}_{key}": [{"vector": numbers[at : at + size].tolist()} for at in starts]}


def is_unpacked(field: str) -> bool:
    return field.startswith(UNPACKED[:-1])


def without_vectors(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if not name.startswith(PACKED)}

"""The latest readings, so that identical files are read once."""

from collections import OrderedDict
from collections.abc import Hashable

from docbarge.extract.context import Use
from docbarge.extract.reading import Reading

# A reading, the settings that it depends on, and the versions of OCR that its pages have been through.
Twin = tuple[Reading, set[Use], set[str]]

_ROOM = 8 << 20
_OVERHEAD = 8 << 10  # a guess at a reading's metadata


class Twins:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Twin, int]] = OrderedDict()
        self._bytes = 0

    def recall(self, key: Hashable) -> Twin | None:
        if key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return self._kept[key][0]

    def keep(self, key: Hashable, twin: Twin, text_bytes: int) -> None:
        while self._bytes > _ROOM:
            self._bytes -= self._kept.popitem(last=False)[1][1] + _OVERHEAD
        self._kept[key] = twin, text_bytes
        self._bytes += text_bytes + _OVERHEAD

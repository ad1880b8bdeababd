"""The latest readings, so that identical files are read once."""

from collections import OrderedDict
from collections.abc import Hashable

from docbarge.extract.context import Use
from docbarge.extract.reading import Reading

_ROOM = 8 << 20
_OVERHEAD = 8 << 10  # a guess at a reading's metadata


class Twins:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[Reading, set[Use], int]] = OrderedDict()
        self._bytes = 0

    def recall(self, key: Hashable) -> tuple[Reading, set[Use], int] | None:
        """The reading, the settings that it depends on, and the bytes of its text."""
        if key in self._kept:
            self._kept.move_to_end(key)
        return self._kept.get(key)

    def keep(self, key: Hashable, reading: Reading, uses: set[Use], size: int) -> None:
        while self._bytes > _ROOM:
            self._bytes -= self._kept.popitem(last=False)[1][2] + _OVERHEAD
        self._kept[key] = reading, uses, size
        self._bytes += size + _OVERHEAD

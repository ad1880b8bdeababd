"""The latest readings, so that identical files are read once."""

from collections import OrderedDict
from collections.abc import Hashable

from docbarge.extract.context import SettingKey
from docbarge.extract.reading import Reading

# A reading, the settings that it depends on, and the versions of OCR that its pages have been through.
CachedReading = tuple[Reading, set[SettingKey], set[str]]

_CACHE_BYTES = 8 << 20
_OVERHEAD = 8 << 10  # a guess at a reading's metadata


class ReadingCache:
    def __init__(self) -> None:
        self._kept: OrderedDict[Hashable, tuple[CachedReading, int]] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable) -> CachedReading | None:
        if key not in self._kept:
            return None
        self._kept.move_to_end(key)
        return self._kept[key][0]

    def put(self, key: Hashable, cached: CachedReading, text_bytes: int) -> None:
        while self._bytes > _CACHE_BYTES:
            self._bytes -= self._kept.popitem(last=False)[1][1] + _OVERHEAD
        self._kept[key] = cached, text_bytes
        self._bytes += text_bytes + _OVERHEAD

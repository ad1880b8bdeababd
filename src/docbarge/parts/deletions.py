"""The guard against a half-mounted share emptying the records or the index."""

from dataclasses import dataclass

_ALWAYS_ALLOWED = 20


@dataclass(frozen=True)
class DeletionLimit:
    percent: float = 25
    force: bool = False

    def holds_back(self, gone: int, of: int) -> bool:
        return not self.force and gone > _ALWAYS_ALLOWED and gone * 100 > of * self.percent

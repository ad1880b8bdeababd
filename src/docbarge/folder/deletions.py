"""The limit on deletions, which stops a half-mounted share from emptying the records or the index."""

from dataclasses import dataclass

_ALWAYS_ALLOWED = 20


@dataclass(frozen=True)
class DeletionLimit:
    """Blocks the deletion of more than `percent` of the items, unless they are few or `force` is set."""

    percent: float = 25
    force: bool = False

    def holds_back(self, gone: int, of: int) -> bool:
        return not self.force and gone > _ALWAYS_ALLOWED and gone * 100 > of * self.percent

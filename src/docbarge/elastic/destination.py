"""Which index a run writes to, and how."""

from dataclasses import dataclass, field

from docbarge.elastic.schema import IndexLayout


class _Unnamed(str):
    """The index that is used when none is named, which is not the same as naming it."""


DEFAULT_INDEX: str = _Unnamed("docs")


@dataclass(frozen=True)
class Destination:
    index: str = DEFAULT_INDEX
    layout: IndexLayout = field(default_factory=IndexLayout)
    max_writers: int = 3  # bulk requests at once
    rebuild: bool = False  # fill a new index, and swap it in

    @property
    def is_named(self) -> bool:
        return not isinstance(self.index, _Unnamed)

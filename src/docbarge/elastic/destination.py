"""Which index a run writes to, and how."""

from dataclasses import dataclass, field

from docbarge.arguments import wrong_type
from docbarge.elastic.schema import IndexLayout
from docbarge.errors import UsageError


class _Unnamed(str):
    """Marks the default index name, so that it can be distinguished from the same name given explicitly."""


DEFAULT_INDEX: str = _Unnamed("docs")
RESTRICTED_CHOICES = ("include", "skip")


@dataclass(frozen=True)
class Destination:
    """The index to write to, with the options for creating and writing it."""

    index: str = DEFAULT_INDEX
    layout: IndexLayout = field(default_factory=IndexLayout)
    max_writers: int = 3  # bulk requests at once
    rebuild: bool = False  # fill a new index, and swap it in
    restricted: str | None = None  # "include" or "skip"; None keeps what the index remembers

    def __post_init__(self) -> None:
        if self.restricted not in (None, *RESTRICTED_CHOICES):
            raise UsageError(f"restricted must be include or skip, not {self.restricted!r}.")

    @classmethod
    def of(cls, destination: "Destination | str") -> "Destination":
        """Converts a bare index name, which library calls also accept, to a `Destination`."""
        if not isinstance(destination, Destination | str):
            raise wrong_type("destination", "an index's name or a Destination", destination)
        return cls(destination) if isinstance(destination, str) else destination

    def without_rebuild(self) -> "Destination":
        return Destination(self.index, max_writers=self.max_writers, restricted=self.restricted)

    @property
    def is_named(self) -> bool:
        return not isinstance(self.index, _Unnamed)

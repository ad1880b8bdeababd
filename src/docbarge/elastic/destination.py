"""Which index a run writes to, and how."""

from dataclasses import dataclass, field

from docbarge.elastic.schema import Layout

DEFAULT_INDEX = "docs"


@dataclass(frozen=True)
class Destination:
    index: str = DEFAULT_INDEX
    layout: Layout = field(default_factory=Layout)
    max_writers: int = 3  # bulk requests at once
    rebuild: bool = False  # fill a new index, and swap it in

"""What a search asks for. The command, the page, `export` and the library each translate to this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from docbarge.arguments import as_list, as_text, wrong_type
from docbarge.errors import UsageError

DEFAULT_SIZE = 10
DEFAULT_PASSAGES, MAX_PASSAGES = 5, 100  # in an answer
MAX_QUESTION = 2000  # characters


class SortOrder(StrEnum):
    RELEVANCE = "relevance"
    NEWEST = "newest"
    OLDEST = "oldest"
    LARGEST = "largest"
    PATH = "path"


class Facet(StrEnum):
    """What hits can be filtered and counted by. An own field is a facet too, under the name `fields.NAME`."""

    TYPE = "type"
    YEAR = "year"
    FOLDER = "folder"
    SENDER = "sender"
    LANGUAGE = "language"
    STATUS = "status"


@dataclass(frozen=True)
class SearchRequest:
    query: str = ""  # an empty query matches every document
    # A further query that hits must match. The two are parsed apart, so that an operator or an open bracket
    # in one cannot reach into the other.
    narrowed_by: str = ""
    filters: Mapping[str, str] = field(default_factory=dict)  # the value that hits must have, by facet
    is_shallow: bool = False  # the folder filter leaves out subfolders
    unique: bool = False  # identical files are one hit
    sort: str = SortOrder.RELEVANCE
    offset: int = 0  # how many hits to skip
    size: int = DEFAULT_SIZE
    facets: Sequence[str] | bool = False  # the facets to count; True for the usual ones
    expanded: str = ""  # the facet whose counts list all its values, and not only the most common

    def __post_init__(self) -> None:
        if not isinstance(self.query, str):
            raise wrong_type("query", "a string", self.query)
        if self.sort not in list(SortOrder):
            raise UsageError(f"sort must be one of {', '.join(SortOrder)}, not {self.sort!r}.")
        for name, number in (("offset", self.offset), ("size", self.size)):
            if type(number) is not int or number < 0:
                raise UsageError(f"{name} must be a whole number from 0 up, not {number!r}.")
        if not isinstance(self.filters, Mapping):
            raise wrong_type("filters", "a dictionary", self.filters)
        filters = {facet: as_text(f"the filter {facet}", value) for facet, value in self.filters.items()}
        object.__setattr__(self, "filters", filters)
        if not isinstance(self.facets, bool):
            object.__setattr__(self, "facets", as_list("facets", self.facets))

    @property
    def named_facets(self) -> Sequence[str]:
        return () if isinstance(self.facets, bool) else self.facets

"""What the searched indices hold, in counts, for programs."""

from dataclasses import dataclass

from docbarge.model.runs import Run
from docbarge.search.results import FacetCounts
from docbarge.search.scope import Scope
from docbarge.search.views.overview import overview


@dataclass(frozen=True)
class Holdings:
    index: str
    documents: int
    unread: int  # those whose files were not fully read
    archives: list[str]
    facets: dict[str, FacetCounts]
    models: list[str]  # that rank passages by meaning
    last_runs: list[Run]  # of the archives. A user is not shown them, since they count hidden files too


def holdings(scope: Scope) -> Holdings:
    held, archives = overview(scope), [archive for index in scope.indices for archive in index.archives]
    return Holdings(
        scope.index_reader.name,
        held.documents,
        held.unread_count,
        held.archives,
        held.facets,
        sorted({model.name for model in scope.models.values()}),
        [] if scope.user else [Run(**archive.last_run) for archive in archives if archive.last_run],
    )

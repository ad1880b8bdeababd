"""One side of a comparison: an index, or an alias of several."""

from dataclasses import dataclass
from typing import Any

from docbarge.elastic.faults import Denied
from docbarge.elastic.indices import Index, in_url, read_indices, refresh
from docbarge.elastic.scan import query_index
from docbarge.elastic.server import Server
from docbarge.errors import UsageError
from docbarge.search.compare.result import SideSummary


@dataclass(frozen=True)
class Side:
    server: Server
    indices: list[Index]
    summary: SideSummary

    @property
    def name(self) -> str:
        return self.summary.name

    @property
    def properties(self) -> dict[str, Any]:
        return {name: mapping for index in self.indices for name, mapping in index.properties.items()}

    @property
    def is_docbarges(self) -> bool:
        return all(index.mark for index in self.indices)

    def lacks(self, *fields: str) -> list[str]:
        """A dynamic mapping has no fields before its first document, so an empty index lacks nothing."""
        return [field for field in fields if field not in self.properties] if self.summary.documents else []

    def search(self, body: dict[str, Any], options: str = "") -> dict[str, Any]:
        # One preference for all requests: replicas merge at different times, and so score differently.
        return query_index(self.server, self.name, body, f"&preference=docbarge{options}")


def open_side(server: Server, name: str) -> Side:
    indices = read_indices(server, in_url(name))
    if not indices:
        raise UsageError(
            f"there is no index {name} on {server.target.address}. `docbarge status` lists the indices."
        )
    if any(index.mappings.get("_source", {}).get("enabled") is False for index in indices):
        raise UsageError(f"the index {name} keeps no _source, so docbarge cannot read its documents.")
    refreshed = _try_refresh(server, name)
    summary = SideSummary(
        name,
        server.target.address,
        tuple(index.name for index in indices),
        query_index(server, name, {"size": 0, "track_total_hits": True})["hits"]["total"]["value"],
        sum(int(index.settings["number_of_shards"]) for index in indices),
        _deleted(server, name),
        refreshed,
    )
    return Side(server, indices, summary)


def _try_refresh(server: Server, name: str) -> bool:
    try:
        refresh(server, name)
    except Denied:
        return False
    return True


def _deleted(server: Server, name: str) -> int | None:
    try:
        stats = server.request("GET", f"/{in_url(name)}/_stats/docs")
    except Denied:
        return None
    deleted: int | None = stats["_all"]["total"].get("docs", {}).get("deleted")
    return deleted

"""Reading an index, never in part: a shard that does not answer is an error."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from docbarge.elastic.faults import ServerError
from docbarge.elastic.indices import in_url
from docbarge.elastic.server import Busy, Server
from docbarge.errors import DocbargeError

PAGE = 10_000
_KEEP = "5m"
_WHOLE = "allow_partial_search_results=false"
_RESTARTS = 5
_HIT_PARTS = ",".join(f"hits.hits.{part}" for part in ("_index", "_id", "_source", "fields", "sort"))

RawHit = dict[str, Any]


def query_index(server: Server, index: str, body: dict[str, Any], options: str = "") -> dict[str, Any]:
    reply: dict[str, Any] = server.request("POST", f"/{in_url(index)}/_search?{_WHOLE}{options}", body)
    return reply


def count(server: Server, index: str, query: dict[str, Any] | None = None) -> int:
    body = {"query": query or {"match_all": {}}, "size": 0, "track_total_hits": True}
    return int(query_index(server, index, body)["hits"]["total"]["value"])


def write_count(server: Server, index: str) -> tuple[int, float]:
    """Changes with every write that a search can see, since each gives its document a higher number."""
    body = {"size": 0, "track_total_hits": True, "aggs": {"writes": {"sum": {"field": "_seq_no"}}}}
    reply = query_index(server, index, body)
    return reply["hits"]["total"]["value"], reply["aggregations"]["writes"]["value"]


def scan(server: Server, index: str, body: dict[str, Any]) -> Iterator[list[RawHit]]:
    """All hits, page by page. If a node restarts, the scan starts over, so hits may come twice."""
    for restarts_left in reversed(range(_RESTARTS)):
        try:
            yield from _scan_once(server, index, body)
            return
        except ServerError as error:
            if not restarts_left or error.fault.kind != "search_context_missing_exception":
                raise


def _scan_once(server: Server, index: str, body: dict[str, Any]) -> Iterator[list[RawHit]]:
    point = server.request("POST", f"/{in_url(index)}/_pit?keep_alive={_KEEP}")["id"]
    body = {"size": PAGE, "sort": ["_shard_doc"], "track_total_hits": False, **body}
    while True:
        page = body | {"pit": {"id": point, "keep_alive": _KEEP}}
        reply = server.request("POST", f"/_search?{_WHOLE}&filter_path=pit_id,{_HIT_PARTS}", page)
        point, hits = reply["pit_id"], reply.get("hits", {}).get("hits", [])
        yield hits
        if len(hits) < body["size"]:
            break
        body["search_after"] = hits[-1]["sort"]
    # If this fails, or the scan is abandoned, the point in time expires by itself.
    with suppress(Busy, DocbargeError):
        server.attempt("DELETE", "/_pit", b'{"id":"%b"}' % point.encode())

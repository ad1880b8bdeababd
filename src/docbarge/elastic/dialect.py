"""Everything that depends on the kind of server. No other module checks which kind it is talking to."""

from collections.abc import Mapping
from typing import Any

from elasticsearch import Elasticsearch

from docbarge.elastic.client import make_client
from docbarge.elastic.target import Target


class Dialect:
    """The behaviour of Elasticsearch 8 and later. To support another kind of server, subclass this."""

    name = "Elasticsearch 8 or later"
    key_value_type = "flattened"  # the mapping type for an object with any number of keys
    scan_order = "_shard_doc"  # the cheapest sort that is unique for each document of a point in time
    highlight_limit = "max_analyzed_offset"

    def make_client(self, target: Target, reply_seconds: float) -> Elasticsearch:
        return make_client(target, reply_seconds)

    def is_own_reply(self, headers: Mapping[str, str]) -> bool:
        """Whether a reply comes from this kind of server, and not from a proxy or another program."""
        return headers.get("X-Elastic-Product") == "Elasticsearch"

    def other_product(self, reply: str) -> str:
        """The name of a similar server that docbarge cannot use, if a reply's headers or body show one."""
        return "OpenSearch" if "opensearch" in reply.lower() else ""

    def open_point_in_time(self, client: Elasticsearch, index: str, keep_alive: str) -> Any:
        """Opens a point in time, and returns the reply, which contains its `id`."""
        return client.open_point_in_time(index=index, keep_alive=keep_alive)

    def close_point_in_time(self, client: Elasticsearch, point: str) -> Any:
        return client.close_point_in_time(id=point)

    def has_privileges(self, client: Elasticsearch, wanted: dict[str, Any]) -> Any:
        return client.security.has_privileges(body=wanted)

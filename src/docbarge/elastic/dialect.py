"""Everything that depends on the kind of server. No other module checks which kind it is talking to."""

import json
import re
from collections.abc import Mapping
from typing import Any, cast
from urllib.parse import urlencode

from elastic_transport import ApiResponse, Transport
from elasticsearch import Elasticsearch

from docbarge.errors import UsageError

_JSON = "application/json"
_MOST_WORDS = 1024  # OpenSearch's default limit on clauses
_OLDEST_OPENSEARCH = (2, 19)


class Dialect:
    """The behaviour of Elasticsearch 8 and 9, and a client for it."""

    key_value_type = "flattened"  # the mapping type for an object with any number of keys
    can_aggregate_keys = True  # whether the values under one such key can be counted
    scan_order = "_shard_doc"
    is_scan_order_unique = True
    highlight_limit = "max_analyzed_offset"
    marks_phrases = True  # whether a phrase is marked as a whole, and only where it matches
    has_spark_connector = True
    # The `preference` of a search that must see every refreshed write. Here, any copy of a shard shows those.
    up_to_date_copies: str | None = None
    packages: tuple[str, ...] = ()  # what a job's tasks need for it, beside the usual ones
    vector_settings: tuple[str, ...] = ()  # those that an index with vectors must turn on

    def __init__(self, client: Elasticsearch) -> None:
        self.client = client

    def is_own_reply(self, status: int, headers: Mapping[str, str], body: object) -> bool:
        """Whether a reply comes from this kind of server, and not from a proxy or another program."""
        return headers.get("X-Elastic-Product") == "Elasticsearch"

    def request(self, method: str, path: str, body: Any = None) -> ApiResponse[Any]:
        headers = {"Accept": _JSON} | ({} if body is None else {"Content-Type": _JSON})
        return self.client.perform_request(method, path, headers=headers, body=body)

    def fuzzy_query(self, field: str, word: str, edits: int) -> dict[str, Any]:
        """Returns the query for every word within `edits` changes of a folded word."""
        # The other fuzzy queries either take only the 50 closest words, or do not fold the word.
        return {"intervals": {field: {"fuzzy": {"term": word, "fuzziness": edits}}}}

    def prefix_rule(self, start: str) -> dict[str, Any]:
        """Returns the rule of an `intervals` query for the words that start like this."""
        return {"prefix": {"prefix": start}}

    def regexp_rule(self, pattern: str) -> dict[str, Any]:
        """Returns the rule of an `intervals` query for the words that fit a pattern."""
        return {"regexp": {"pattern": pattern}}

    def vector_mapping(self, dimensions: int) -> dict[str, Any]:
        """Returns the mapping of a vector of bytes."""
        return {"type": "dense_vector", "dims": dimensions, "element_type": "byte", "similarity": "cosine"}

    def nearest_query(
        self, field: str, vector: list[int], count: int, among: dict[str, Any]
    ) -> dict[str, Any]:
        """Returns the query for the nested vectors of the `count` nearest documents."""
        return {"knn": {"field": field, "query_vector": vector, "num_candidates": count, "filter": among}}

    def open_point_in_time(self, index: str, keep_alive: str, **options: Any) -> ApiResponse[Any]:
        """Opens a point in time. The reply has its `id` or `pit_id`."""
        return self.client.open_point_in_time(index=index, keep_alive=keep_alive, **options)

    def close_point_in_time(self, point: str) -> ApiResponse[Any]:
        return self.client.close_point_in_time(id=point)


class OpenSearchDialect(Dialect):
    """The behaviour of OpenSearch 2.19 and 3.

    Its client began as a copy of Elasticsearch's, and the calls that docbarge makes are the same in both.
    Its `intervals` query expands a pattern to only 128 words, so the clauses here avoid or raise that limit.
    """

    key_value_type = "flat_object"
    can_aggregate_keys = False
    scan_order = "_doc"  # version 2 lacks _shard_doc
    is_scan_order_unique = False
    highlight_limit = "max_analyzer_offset"
    marks_phrases = False
    has_spark_connector = False
    up_to_date_copies = "_primary"  # with segment replication, a refresh does not wait for the replicas
    packages = ("opensearchpy", "requests", "idna", "dateutil", "six", "events")
    vector_settings = ("knn",)

    def __init__(self, client: Elasticsearch) -> None:
        try:
            from opensearchpy import OpenSearch
        except ImportError:
            raise UsageError(
                "the server is OpenSearch. Install its client with `pip install 'docbarge[opensearch]'`."
            ) from None
        own: Any = OpenSearch(transport_class=cast(Any, _SharedTransport), shared=client.transport)
        self.client = self._own = own

    def is_own_reply(self, status: int, headers: Mapping[str, str], body: object) -> bool:
        """Version 2 has no header that names it."""
        return isinstance(body, dict) and (status < 300 or "error" in body)

    def request(self, method: str, path: str, body: Any = None) -> Any:
        return self._own.transport.perform_request(method, path, body=body)

    def fuzzy_query(self, field: str, word: str, edits: int) -> dict[str, Any]:
        # In version 2, only `fuzzy` takes every word. Only `query_string` folds exactly as the index does.
        every = {"fuzzy": {field: {"value": word, "fuzziness": edits, "rewrite": "constant_score"}}}
        folded = {"query": f"{word}~{edits}", "fields": [field], "fuzzy_rewrite": "constant_score"}
        return {"constant_score": {"filter": {"bool": {"should": [every, {"query_string": folded}]}}}}

    def prefix_rule(self, start: str) -> dict[str, Any]:
        return {"wildcard": {"pattern": f"{start}*", "max_expansions": _MOST_WORDS}}

    def regexp_rule(self, pattern: str) -> dict[str, Any]:
        return {"regexp": {"pattern": pattern, "max_expansions": _MOST_WORDS}}

    def vector_mapping(self, dimensions: int) -> dict[str, Any]:
        # Lucene's engine needs no native library.
        method = {"name": "hnsw", "engine": "lucene", "space_type": "cosinesimil"}
        return {"type": "knn_vector", "dimension": dimensions, "data_type": "byte", "method": method}

    def nearest_query(
        self, field: str, vector: list[int], count: int, among: dict[str, Any]
    ) -> dict[str, Any]:
        return {"knn": {field: {"vector": vector, "k": count, "filter": among}}}

    def open_point_in_time(self, index: str, keep_alive: str, **options: Any) -> Any:
        # By default it would be made from whichever shards are available.
        options |= {"keep_alive": keep_alive, "allow_partial_pit_creation": "false"}
        return self._own.create_pit(index=index, params=options)

    def close_point_in_time(self, point: str) -> Any:
        return self._own.delete_pit(body={"pit_id": [point]})


KEY_VALUE_TYPES = (Dialect.key_value_type, OpenSearchDialect.key_value_type)


def has_key(field: str, mapped_as: str) -> dict[str, Any]:
    """Returns the query for documents that have a key, such as `meta.producer`, in an object of this type."""
    # In OpenSearch 2, `exists` takes each part of a key with dots for a key of its own.
    is_flat_object = mapped_as == OpenSearchDialect.key_value_type
    return {"prefix": {field: ""}} if is_flat_object else {"exists": {"field": field}}


class _SharedTransport:
    """Sends opensearch-py's requests the same way as all others, with the same nodes, TLS and proxy."""

    def __init__(self, hosts: object, shared: Transport) -> None:
        self._shared, self.serializer = shared, json

    def perform_request(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        body: Any = None,
        headers: object = None,
    ) -> ApiResponse[Any]:
        meta, reply = self._shared.perform_request(
            method,
            f"{path}?{urlencode(params)}" if params else path,
            headers={"Accept": _JSON, "Content-Type": _JSON},
            body=body,
        )
        return ApiResponse(body=reply, meta=meta)


def check_amazon_domain(banner: bytes) -> None:
    """Raises if this reply to `GET /` shows a server that is too old.

    An access policy may withhold the banner, and a domain in compatibility mode hides its version.
    """
    if not is_opensearch(banner) and b"You Know, for Search" in banner:
        oldest = ".".join(map(str, _OLDEST_OPENSEARCH))
        raise UsageError(
            f"the server is Elasticsearch, and on Amazon docbarge needs OpenSearch {oldest} or later. "
            "Upgrade the domain, or unset DOCBARGE_ES_AWS_REGION if the server is not Amazon's."
        )


def is_opensearch(banner: bytes) -> bool:
    """Whether this reply to `GET /` is OpenSearch's. Raises if the version is too old.

    A narrow role may not read the banner, but only OpenSearch words its refusal like this.
    """
    found = re.search(rb'"distribution"\s*:\s*"opensearch",\s*"number"\s*:\s*"((\d+)\.(\d+)[^"]*)', banner)
    if found and (int(found[2]), int(found[3])) < _OLDEST_OPENSEARCH:
        oldest = ".".join(map(str, _OLDEST_OPENSEARCH))
        raise UsageError(
            f"the server is OpenSearch {found[1].decode()}, and docbarge needs {oldest} or later."
        )
    return bool(found) or b"The OpenSearch Project" in banner or b"no permissions for [cluster:" in banner

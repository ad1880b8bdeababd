"""Waits for the sandbox's nodes to answer, to form a cluster, and to recover their indices."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import requests

from docbarge.errors import DocbargeError
from docbarge.report import Reporter
from docbarge.sandbox.elasticsearch.nodes import Node

_SILENCE_LIMIT = 60.0
_RECOVERY_LIMIT = 300.0
# A red cluster that does nothing for this long will stay red.
_IDLE_LIMIT = 5.0
_MEMBERSHIP = "/_cluster/state/nodes,metadata?filter_path=nodes.*.name,metadata.cluster_coordination"
_ACTIVITY = ("initializing_shards", "number_of_in_flight_fetch", "number_of_pending_tasks")


def await_answer(node: Node, is_running: Callable[[], bool], reporter: Reporter) -> bool:
    """Wait until the node takes an authenticated request. False if its process ends first."""
    if _health(node, timeout=2) is not None:
        return True
    deadline = time.monotonic() + _SILENCE_LIMIT
    with reporter.step("Waiting for Elasticsearch to answer"):
        while is_running():
            if _health(node, timeout=5) is not None:
                return True
            if time.monotonic() > deadline:
                raise DocbargeError(
                    f"the sandbox's node (process {node.pid}) does not answer at {node.url}. "
                    f"See {node.log}, then run `docbarge cluster stop` and try again."
                )
            time.sleep(0.2)
    return False


def await_members(node: Node, is_running: Callable[[], bool]) -> None:
    """Waits until all nodes have joined and the voting configuration includes enough of them.

    Until then, the cluster would not survive the loss of its master.
    """
    count = len(node.members)
    voters = count if count % 2 else count - 1  # Elasticsearch keeps their number odd
    deadline = time.monotonic() + _SILENCE_LIMIT
    while is_running():
        state = _get(node, _MEMBERSHIP, timeout=5) or {}
        votes = state.get("metadata", {}).get("cluster_coordination", {}).get("last_committed_config", [])
        if len(state.get("nodes", [])) == count and len(votes) >= voters:
            return
        if time.monotonic() > deadline:
            raise DocbargeError(
                f"the sandbox's {count} nodes did not form one cluster. "
                f"See {node.log} and the other nodes' logs, then run `docbarge cluster stop` and try again."
            )
        time.sleep(0.2)


def await_indices(node: Node, is_running: Callable[[], bool], reporter: Reporter) -> None:
    """Waits until every index can be searched.

    If one cannot, this reports a problem instead of raising, because the other indices are still usable.
    """
    began = last_active = time.monotonic()
    while is_running():
        health = _health(node, timeout=5)
        now = time.monotonic()
        if health and health["status"] != "red":
            return
        if not health or any(health[counter] for counter in _ACTIVITY):
            last_active = now
        if now - last_active > _IDLE_LIMIT or now - began > _RECOVERY_LIMIT:
            reporter.problem(
                f"some of the sandbox's indices cannot be searched. See `docbarge status` and {node.log}."
            )
            return
        time.sleep(0.1)


def _health(node: Node, timeout: float) -> dict[str, Any] | None:
    return _get(node, "/_cluster/health", timeout)


def _get(node: Node, path: str, timeout: float) -> dict[str, Any] | None:
    with requests.Session() as session, warnings.catch_warnings():
        session.trust_env = False  # no proxy, no .netrc
        # The certificate is not verified, because with TLS the caller supplied the CA and it is unknown here.
        # This is safe because our own process holds the port.
        warnings.filterwarnings("ignore", "Unverified HTTPS request")
        try:
            response = session.get(
                node.url + path, auth=(node.user, node.password), timeout=timeout, verify=False
            )
            reply: dict[str, Any] | None = response.json() if response.ok else None
        except requests.RequestException:
            return None
    if response.status_code == 401:
        raise DocbargeError(
            f"the sandbox's node at {node.url} refuses its own password. "
            "Run `docbarge cluster stop` and try again."
        )
    return reply

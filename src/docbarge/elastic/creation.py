"""What to do when a server refuses to create an index. A narrow role cannot ask for its rules beforehand."""

import re
from typing import Any

from docbarge.elastic.faults import ErrorReply
from docbarge.elastic.schema import flat_settings

# Serverless chooses shards and replicas itself. OpenSearch adds settings to an index, such as those of its
# remote store, that it does not take back when they are copied to the next.
_CHOSEN_BY_SERVER = re.compile(
    r"\[([^]]+)\] (?:can not be set explicitly|is not allowed to be set|[a-z ]+ running in serverless mode)"
)
_ZONES = re.compile(r"multiple of total awareness attributes \[(\d+)\]")
_DATA_STREAMS = re.compile(r"template \[(.+)\] that creates data streams only")


def settings_to_retry(settings: dict[str, Any], fault: ErrorReply) -> dict[str, Any] | None:
    """Returns the settings changed as the refusal asks, or None if there is nothing to change."""
    sent = flat_settings(settings)
    refused = re.findall(r"index\.([\w.]+)", " ".join(_CHOSEN_BY_SERVER.findall(fault.reason)))
    changed = {name: value for name, value in sent.items() if name not in refused}
    if (zones := _ZONES.search(fault.reason)) and sent.get("auto_expand_replicas", "false") != "false":
        changed["auto_expand_replicas"] = f"0-{int(zones[1]) - 1}"
    return None if changed == sent else changed


def advice_on_refusal(name: str, fault: ErrorReply, address: str) -> str | None:
    """Returns a message for a refusal that the user can avoid. `name` is that of the concrete index."""
    if zones := _ZONES.search(fault.reason):
        return (
            f"{address} balances {zones[1]} zones, so a shard needs as many copies, or a multiple of that. "
            f"Give --replicas {int(zones[1]) - 1}."
        )
    if template := _DATA_STREAMS.search(fault.reason):
        return (
            f"the index template {template[1]} on {address} keeps the name {name} for data streams, which "
            "docbarge cannot use. Use another --index, or add a template for "
            f"{name.rpartition('-')[0]}-* with a higher priority and no data_stream."
        )
    if re.search(r"unknown setting \[index\.knn\]|No handler for type \[knn_vector\]", fault.reason):
        return (
            f"{address} lacks the k-NN plugin, which `--enrich meaning` needs. On each node, run "
            "`bin/opensearch-plugin install org.opensearch.plugin:opensearch-knn:VERSION.0`, and restart it. "
            "Or give `--enrich no-meaning`: `ask` also works by words alone."
        )
    if "Unknown tokenizer type" in fault.reason:
        return (
            f"{address} lacks the tokenizer simple_pattern. If it is a sandbox that an "
            "earlier docbarge started, run `docbarge cluster start`."
        )
    return None

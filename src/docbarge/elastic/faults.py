"""Classifies Elasticsearch's errors, and turns them into messages that say what to do."""

import re
from dataclasses import dataclass
from typing import Any

from docbarge.errors import DocbargeError, UsageError

_TRANSIENT_STATUSES = (429, 502, 503, 504)
_TRANSIENT_KINDS = ("node_closed_exception", "node_disconnected_exception", "node_not_connected_exception")
# Elasticsearch quotes the offending value after these words. A document's text must not reach a log.
_QUOTATION = re.compile(r"\.? *(Preview of field's value|The prefix of the first immense term).*", re.DOTALL)
_SIZE_LIMIT = re.compile(r"(?:max_(?:coordinating|primary|operation)\w*_bytes=|allowed limit of \[)(\d+)")
_RESERVED = re.compile(r"primary_operation_bytes=(\d+)")
_TOO_MANY_WORDS = re.compile("expanded to too many terms|too_many_(nested_)?clauses|maxClauseCount")
_TOO_COMPLEX = re.compile(r"too_complex_to_determinize|[Dd]eterminizing|too complex|length of (regex|prefix)")


@dataclass(frozen=True)
class ErrorReply:
    """An error reply, to a whole request or to one item of a bulk."""

    status: int
    kind: str = ""
    reason: str = ""

    @classmethod
    def of(cls, status: int, reply: Any) -> "ErrorReply":
        error = reply.get("error") if isinstance(reply, dict) else None
        if not isinstance(error, dict):
            from_aws = isinstance(reply, dict) and (reply.get("message") or reply.get("Message"))
            return cls(status, reason=str(error or from_aws or "").partition("\n")[0][:600])
        cause = (error.get("root_cause") or [error])[0]
        return cls(status, cause.get("type", ""), _QUOTATION.sub("", cause.get("reason") or "")[:600])

    def __str__(self) -> str:
        return ": ".join(filter(None, (self.kind or f"HTTP {self.status}", self.reason)))

    @property
    def is_block(self) -> bool:
        """Whether a block forbids writes. A full disk's block has status 429, but retrying does not help."""
        return self.kind == "cluster_block_exception" and self.status != 503

    @property
    def is_transient(self) -> bool:
        return (self.status in _TRANSIENT_STATUSES or self.kind in _TRANSIENT_KINDS) and not self.is_block

    @property
    def has_lost_its_scan(self) -> bool:
        return self.kind.startswith("search_context_missing")

    def is_too_large(self, size: int, documents: int = 1) -> bool:
        """Whether a request of this size will be refused however long we wait."""
        if not (limit := _SIZE_LIMIT.search(self.reason)):
            return self.status == 413
        # Elasticsearch 9 also reserves four times the largest document. Version 8 gives the request's own
        # size under the same name, and that must not make a document count twice.
        reserved = int(found[1]) if (found := _RESERVED.search(self.reason)) else 0
        return size + (reserved if documents > 1 or reserved > 2 * size else 0) > int(limit[1])


class ServerError(DocbargeError):
    def __init__(self, message: str, fault: ErrorReply) -> None:
        super().__init__(message)
        self.fault = fault


class Denied(ServerError, UsageError):
    """The credentials are wrong or lack a privilege, or the server does not offer what was asked."""


class TooManyWords(ServerError, UsageError):
    """A query is past one of the server's limits."""


def explain(fault: ErrorReply, address: str, *, is_signed: bool = False) -> ServerError:
    if fault.is_block:
        advice = (
            "Its disk is full: free space there, and run the same command again."
            if "disk" in fault.reason
            else "Lift the block, and run the same command again."
        )
        return ServerError(f"{address} has blocked writes: {fault.reason.rstrip(';')}. {advice}", fault)
    if is_signed and fault.status in (401, 403) and not fault.kind:
        advice = "Check your AWS credentials, the region and the domain's access policy."
        return Denied(f"AWS refused a request to {address}: {str(fault).rstrip('.')}. {advice}", fault)
    if fault.status == 410:  # from Elastic Cloud Serverless
        return Denied(f"{address} does not offer a request that docbarge made: {fault.reason}", fault)
    if fault.status == 401:
        return Denied(
            f"{address} did not accept the credentials. "
            "Set DOCBARGE_ES_USER and DOCBARGE_ES_PASSWORD, or DOCBARGE_ES_API_KEY, to valid ones.",
            fault,
        )
    if fault.status == 403 and not fault.kind:
        return Denied(f"a proxy or firewall before {address} refused a request. Check its rules.", fault)
    if fault.status == 403:
        return Denied(f"a privilege is missing on {address}: {fault.reason}. Add it to the role.", fault)
    if _TOO_MANY_WORDS.search(str(fault)):
        message = "the query stands for more words than the server takes. Shorten it, or narrow its * or ~."
        return TooManyWords(message, fault)
    if _TOO_COMPLEX.search(str(fault)):
        return TooManyWords("a pattern is too complex for the server. Make it shorter or simpler.", fault)
    return ServerError(f"{address} answered {fault}", fault)

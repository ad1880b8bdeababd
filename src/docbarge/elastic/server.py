"""Requests to a cluster, with back-off, and with errors that name their cause."""

import math
import random
import ssl
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from elastic_transport import (
    ApiResponse,
    ApiResponseMeta,
    BaseNode,
    SerializationError,
    TransportError,
)
from elasticsearch import ApiError, Elasticsearch
from urllib3.exceptions import ConnectTimeoutError, ProtocolError, ProxyError, SSLError

from docbarge.elastic import aws
from docbarge.elastic.client import certificate_with_fingerprint, make_client
from docbarge.elastic.dialect import Dialect, OpenSearchDialect, check_amazon_domain, is_opensearch
from docbarge.elastic.faults import ErrorReply, ServerError, explain
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError, UsageError
from docbarge.report import SILENT, Reporter

RETRY_SECONDS = 300.0
_GATEWAY_RETRY_SECONDS = 10.0  # for a 502 or the like from a proxy, before the server behind it has answered
_NODE_IS_DOWN = (502, 503, 504)
_OF_A_FAILING_PROXY = (408, 500, *range(520, 525))
_RESTART_SECONDS = 120.0
_LONGEST_WAIT = 10.0
_REPLY_SECONDS = 120.0

# One call of the client, such as `lambda client: client.indices.refresh(index=name)`.
Request = Callable[[Elasticsearch], ApiResponse[Any]]


class Busy(Exception):
    """A request failed in a way that may be transient."""

    def __init__(self, why: str, fault: ErrorReply | None = None, *, reset: bool = False) -> None:
        super().__init__(why)
        self.fault, self.reset = fault, reset


class Server:
    """A connection to an Elasticsearch or OpenSearch cluster. It is safe to share between threads.

    A failing request is retried for up to `retry_seconds`. Until the server has answered once, a failure more
    likely means a wrong address, so `first_retry_seconds` applies instead.
    """

    def __init__(
        self,
        target: Target,
        reporter: Reporter = SILENT,
        retry_seconds: float = RETRY_SECONDS,
        first_retry_seconds: float = 0,
    ) -> None:
        if target.fingerprint:  # resolve it to the certificate, which the JVMs of jobs can use too
            target = replace(target, ca_pem=certificate_with_fingerprint(target), fingerprint="")
        self.target, self.reporter = target, reporter
        self.retry_seconds, self.first_retry_seconds = retry_seconds, first_retry_seconds
        self.answered = False
        self.last_down = -math.inf  # when a node last gave no answer
        client = make_client(target, min(_REPLY_SECONDS, max(30, retry_seconds)))
        self._nodes = client.transport.node_pool
        # It is taken for Elasticsearch until a reply shows otherwise, which saves a request.
        self._dialect = OpenSearchDialect(client) if target.aws_region else Dialect(client)

    @property
    def dialect(self) -> Dialect:
        if not self.answered:
            try:
                self.request("GET", "/")
            except ServerError:  # a refusal shows the kind of server too
                if not self.answered:
                    raise
        return self._dialect

    @property
    def packages(self) -> tuple[str, ...]:
        """What a job's tasks need for this server, beside the usual packages."""
        return self.dialect.packages + (aws.PACKAGES if self.target.aws_region else ())

    def call(self, request: Request, is_hopeless: Callable[[Busy], bool] = lambda busy: False) -> Any:
        """Returns the reply's JSON. Transient failures are retried, so the request must be safe to repeat.

        A failure for which `is_hopeless` holds is raised instead, for a caller that has a better remedy.
        """
        backoff = Backoff(self)
        while True:
            try:
                return self.attempt(request)
            except Busy as busy:
                if is_hopeless(busy):
                    raise
                backoff.wait(busy)

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """Like `call`, but takes a raw HTTP method and path."""
        return self.call(lambda _: self._dialect.request(method, path, body))

    def attempt(self, request: Request) -> Any:
        """Tries a request once on one node. Raises Busy if it may be retried, and otherwise DocbargeError."""
        dialect = self._dialect
        try:
            response = request(dialect.client)
            meta, body = response.meta, response.body
        except ApiError as error:
            meta, body = error.meta, error.body
        except TransportError as error:
            raise self._no_reply(error) from None
        node = next(node for node in self._nodes.all() if node.config == meta.node)
        if meta.status not in _NODE_IS_DOWN:  # the client would also skip a node that is only overloaded
            self._nodes.mark_live(node)
        is_own = dialect.is_own_reply(meta.status, meta.headers, body)
        may_be_opensearch = type(dialect) is Dialect and not is_own and meta.status != 401
        if may_be_opensearch and (self._dialect is not dialect or self._is_opensearch(node)):
            self._dialect = OpenSearchDialect(dialect.client)
            if meta.status == 406:  # it does not take the content type of Elasticsearch's client
                return self.attempt(request)
            is_own = self._dialect.is_own_reply(meta.status, meta.headers, body)
        if is_own and self.target.aws_region and not self.answered:
            check_amazon_domain(self._banner(node))
        self.answered = self.answered or (is_own and meta.status != 401)
        if is_own and meta.status < 300 and body is not None:
            return body
        fault = ErrorReply.of(meta.status, body)
        is_proxy_failing = not is_own and meta.status in _OF_A_FAILING_PROXY
        # A node that has just restarted may not know its users yet.
        if fault.is_transient or (self.answered and (fault.status == 401 or is_proxy_failing)):
            raise Busy(str(fault), fault)
        if is_own or fault.status in (401, 403, 413) or self.answered:
            raise explain(fault, node.base_url, is_signed=bool(self.target.aws_region))
        raise _wrong_server(node.base_url, meta)

    def _no_reply(self, failure: TransportError) -> Exception:
        error, (address, *_) = failure.__cause__ or failure, getattr(failure, "__notes__", [""])
        # This error's own message quotes the reply, which may contain a document's text.
        if isinstance(failure, SerializationError):
            return Busy("the reply is not JSON")
        if isinstance(error, ProxyError):
            return Busy(f"the proxy failed: {_reason(error.original_error)}")
        if isinstance(cause := _cause(error), ssl.SSLCertVerificationError):
            return UsageError(
                f"the certificate of {address} is not trusted: {cause.verify_message.rstrip('.')}. "
                "Use a host name that it lists, and set DOCBARGE_ES_CA_CERT to the PEM file of its CA."
            )
        why, reset = _reason(error), isinstance(error, ProtocolError | SSLError)
        if reset and not self.answered:
            other = "http" if address.startswith("https") else "https"
            why += f". It may expect {other}://, or not be Elasticsearch"
        return Busy(why, reset=reset)

    def _is_opensearch(self, node: BaseNode) -> bool:
        return not self.answered and is_opensearch(self._banner(node))

    def _banner(self, node: BaseNode) -> bytes:
        try:
            return node.perform_request("GET", "/").body
        except TransportError as error:
            raise self._no_reply(error) from None


def _wrong_server(address: str, meta: ApiResponseMeta) -> UsageError:
    if 300 <= meta.status < 400 and (moved := meta.headers.get("Location")):
        return UsageError(f"{address} redirects to {moved}. Give the address of the server itself.")
    return UsageError(
        f"{address} is not Elasticsearch 8 or later, or OpenSearch: it answered HTTP {meta.status} without "
        "the header X-Elastic-Product. Check the host and port."
    )


def _cause(error: BaseException) -> BaseException:
    """Returns the socket or TLS error that urllib3 has wrapped."""
    return error.__cause__ or next((one for one in error.args if isinstance(one, Exception)), error)


def _reason(error: BaseException) -> str:
    cause = _cause(error)
    if isinstance(error, ConnectTimeoutError) and isinstance(cause, TimeoutError):
        return "the connection timed out"
    return getattr(cause, "strerror", None) or str(cause) or type(cause).__name__


class Backoff:
    """Waits between the attempts of one request, and raises when it is time to give up."""

    def __init__(self, server: Server, cancelled: threading.Event | None = None) -> None:
        self._server, self._cancelled = server, cancelled or threading.Event()
        self._tries, self._waited = 0, 0.0
        self._since = time.monotonic()

    def wait(self, busy: Busy) -> None:
        server = self._server
        address, nodes = server.target.address, len(server.target.urls)
        self._tries += 1
        if busy.fault is None or busy.fault.status in _NODE_IS_DOWN:
            server.last_down = time.monotonic()
        if self._tries < nodes and (busy.fault is None or busy.fault.status != 429):
            return  # another node may answer
        failing = time.monotonic() - self._since
        if busy.fault and busy.fault.status == 401:
            # Unless a node is restarting, the credentials have expired, and more tries could lock an account.
            is_restarting = self._since - server.last_down < _RESTART_SECONDS
            if failing >= server.retry_seconds or not (is_restarting or self._tries <= nodes):
                raise explain(busy.fault, address)
        unreachable = busy.fault is None and (not busy.reset or self._tries > nodes)
        if unreachable and not server.answered and failing >= server.first_retry_seconds:
            raise DocbargeError(f"cannot reach {address}: {busy}. Check the URL, and that the server is up.")
        if failing >= (
            server.retry_seconds
            if server.answered
            else max(server.first_retry_seconds, min(server.retry_seconds, _GATEWAY_RETRY_SECONDS))
        ):
            raise DocbargeError(
                f"{address} kept failing for {failing:.0f} s: {busy}. "
                "When it has recovered, run the same command again; nothing is lost."
            )
        delay = min(_LONGEST_WAIT, 0.1 + self._waited) * random.uniform(0.5, 1)
        self._waited += delay
        if self._waited > 2:
            server.reporter.problem(f"waiting for {address}: {str(busy)[:200]}")
        if self._cancelled.wait(delay):
            raise DocbargeError("the run was stopped")

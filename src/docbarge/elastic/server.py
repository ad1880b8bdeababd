"""Requests to a cluster: node by node, with back-off, and with errors that name their cause."""

import itertools
import json
import random
import ssl
import threading
import time
from typing import Any

import urllib3
from urllib3.exceptions import ConnectTimeoutError, HTTPError, ProtocolError, SSLError

from docbarge import __version__
from docbarge.elastic.faults import ErrorReply, explain
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError, UsageError
from docbarge.report import SILENT, Reporter

RETRY_SECONDS = 300.0
_GATEWAY_RETRY_SECONDS = 10.0  # for a 502 or the like from a proxy, before the server behind it has answered
_LONGEST_WAIT = 10.0
_REST_SECONDS = 15.0
_REPLY_SECONDS = 120.0


class Busy(Exception):
    """A request failed in a way that may pass."""

    def __init__(self, why: str, fault: ErrorReply | None = None, *, reset: bool = False) -> None:
        super().__init__(why)
        self.fault, self.reset = fault, reset


class Server:
    """Safe to share between threads.

    One request may keep failing for `retry_seconds`. Until the server has answered once, a failure more
    likely means a wrong address, so `first_retry_seconds` applies instead.
    """

    def __init__(
        self,
        target: Target,
        reporter: Reporter = SILENT,
        retry_seconds: float = RETRY_SECONDS,
        first_retry_seconds: float = 0,
    ) -> None:
        self.target, self.reporter = target, reporter
        self.retry_seconds, self.first_retry_seconds = retry_seconds, first_retry_seconds
        self.answered = False
        self._turns = itertools.count(random.randrange(len(target.urls)))
        self._failed_at = dict.fromkeys(target.urls, -_REST_SECONDS)
        self._headers = {"Accept": "application/json", "User-Agent": f"docbarge/{__version__}"}
        if target.authorization:
            self._headers["Authorization"] = target.authorization
        timeout = urllib3.Timeout(connect=5, read=min(_REPLY_SECONDS, max(30, retry_seconds)))
        self._pool = urllib3.PoolManager(
            len(target.urls), maxsize=64, retries=False, timeout=timeout, ssl_context=_tls(target)
        )

    def request(self, method: str, path: str, body: Any = None) -> Any:
        """The reply's JSON. Tries again while the fault may pass, so the request must be safe to repeat."""
        encoded = None if body is None else json.dumps(body).encode()
        backoff = Backoff(self)
        while True:
            try:
                return self.attempt(method, path, encoded)
            except Busy as busy:
                backoff.wait(busy)

    def attempt(
        self, method: str, path: str, body: bytes | None = None, content_type: str = "application/json"
    ) -> Any:
        """One try on one node. Raises Busy or a DocbargeError."""
        url = self._next_node()
        headers = self._headers if body is None else self._headers | {"Content-Type": content_type}
        try:
            response = self._pool.request(method, url + path, body=body, headers=headers, redirect=False)
        except HTTPError as error:
            self._failed_at[url] = time.monotonic()
            raise self._no_reply(url, error) from None
        try:
            reply = json.loads(response.data)
        except ValueError:
            reply = None
        is_elastic = response.headers.get("X-Elastic-Product") == "Elasticsearch"
        self.answered = self.answered or (is_elastic and response.status != 401)
        if is_elastic and response.status < 300 and reply is not None:
            return reply
        fault = ErrorReply.of(response.status, reply)
        if "opensearch" in f"{response.headers}".lower():
            raise self._not_elasticsearch(url, response)
        # A node that has just restarted may not know its users yet.
        if fault.is_transient or (fault.status == 401 and self.answered):
            if fault.status != 429:
                self._failed_at[url] = time.monotonic()
            raise Busy(str(fault), fault)
        if is_elastic or fault.status in (401, 403, 413) or self.answered:
            raise explain(fault, url)
        raise self._not_elasticsearch(url, response)

    def _next_node(self) -> str:
        """Nodes take turns. One that has failed rests, unless all have."""
        now = time.monotonic()
        rested = [url for url, failed in self._failed_at.items() if now - failed >= _REST_SECONDS]
        if rested:
            return rested[next(self._turns) % len(rested)]
        return min(self._failed_at, key=self._failed_at.__getitem__)

    def _no_reply(self, url: str, error: HTTPError) -> Exception:
        cause = error.__cause__ or next((a for a in error.args if isinstance(a, Exception)), error)
        if isinstance(cause, ssl.SSLCertVerificationError):
            return UsageError(
                f"the certificate of {url} is not trusted: {cause.verify_message.rstrip('.')}. Use a host "
                "name that it lists, and set DOCBARGE_ES_CA_CERT to the PEM file of the CA that signed it."
            )
        why = getattr(cause, "strerror", None) or str(cause) or type(cause).__name__
        if isinstance(error, ConnectTimeoutError) and isinstance(cause, TimeoutError):
            why = "the connection timed out"
        reset = isinstance(error, ProtocolError | SSLError)
        if reset and not self.answered:
            other = "http" if url.startswith("https") else "https"
            why += f". It may expect {other}://, or not be Elasticsearch"
        return Busy(why, reset=reset)

    def _not_elasticsearch(self, url: str, response: urllib3.BaseHTTPResponse) -> UsageError:
        try:
            banner = self._pool.request("GET", url + "/", headers=self._headers, redirect=False).data[:4096]
        except HTTPError:
            banner = b""
        if "opensearch" in f"{response.headers}{banner!r}".lower():
            return UsageError(f"{url} is OpenSearch, and docbarge needs Elasticsearch 8 or later.")
        if moved := response.get_redirect_location():
            return UsageError(f"{url} redirects to {moved}. Give the address of Elasticsearch itself.")
        return UsageError(
            f"{url} is not Elasticsearch 8 or later: it answered HTTP {response.status} without the header "
            "X-Elastic-Product. Check the host and port."
        )


class Backoff:
    """The waits between the tries of one request."""

    def __init__(self, server: Server, cancelled: threading.Event | None = None) -> None:
        self._server, self._cancelled = server, cancelled or threading.Event()
        self._tries, self._waited = 0, 0.0
        self._since = time.monotonic()

    def wait(self, busy: Busy) -> None:
        server = self._server
        address, nodes = server.target.address, len(server.target.urls)
        self._tries += 1
        if self._tries < nodes and (busy.fault is None or busy.fault.status != 429):
            return  # another node may answer
        failing = time.monotonic() - self._since
        unreachable = busy.fault is None and (not busy.reset or self._tries > nodes)
        if unreachable and not server.answered and failing >= server.first_retry_seconds:
            raise DocbargeError(f"cannot reach {address}: {busy}. Check the URL, and that the server is up.")
        if failing >= (
            server.retry_seconds
            if server.answered
            else max(server.first_retry_seconds, _GATEWAY_RETRY_SECONDS)
        ):
            raise DocbargeError(
                f"{address} kept failing for {failing:.0f} s: {busy}. "
                "When it is well, run the same command again; nothing is lost."
            )
        delay = min(_LONGEST_WAIT, 0.1 + self._waited) * random.uniform(0.5, 1)
        self._waited += delay
        if self._waited > 2:
            server.reporter.problem(f"waiting for {address}: {str(busy)[:200]}")
        if self._cancelled.wait(delay):
            raise DocbargeError("the run was stopped")


def _tls(target: Target) -> ssl.SSLContext | None:
    if not any(url.startswith("https") for url in target.urls):
        return None
    context = ssl.create_default_context(cadata=target.ca_pem or None)
    # Python 3.13 turns this on, and it refuses the CAs that elasticsearch-certutil makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context

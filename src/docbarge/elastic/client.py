"""Sets up the official Elasticsearch client, including TLS, certificate fingerprints, proxies and signing.

The client's own retries are turned off, because `server.py` decides every retry.
"""

import hashlib
import json
import ssl
from contextlib import closing
from http.client import HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import unquote

import urllib3
from elastic_transport import HttpHeaders, NodeConfig, TransportError, Urllib3HttpNode
from elastic_transport.client_utils import url_to_node_config
from elasticsearch import Elasticsearch, JsonSerializer

from docbarge import __version__
from docbarge.elastic.aws import Signer
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError, UsageError

_CONNECT_SECONDS = 5
_DEAD_NODE_SECONDS = 15  # how long a failed node is skipped


def make_client(target: Target, reply_seconds: float) -> Elasticsearch:
    headers = {"User-Agent": f"docbarge/{__version__}"}
    if target.authorization:
        headers["Authorization"] = target.authorization
    nodes = [url_to_node_config(url, use_default_ports_for_scheme=True) for url in dict.fromkeys(target.urls)]
    nodes = [node.replace(headers=HttpHeaders(headers)) for node in nodes]
    signer = Signer(target) if target.aws_region else None
    options = {"proxy": target.proxy, "reply_seconds": reply_seconds, "signer": signer}
    tls = _tls(target) if any(node.scheme == "https" for node in nodes) else None
    return Elasticsearch(
        [node.replace(ssl_context=tls) if node.scheme == "https" else node for node in nodes],
        headers=headers,
        node_class=type("Node", (_Node,), options),
        serializer=_AsciiJson(),
        connections_per_node=64,
        max_retries=0,
        dead_node_backoff_factor=_DEAD_NODE_SECONDS,
        max_dead_node_backoff=_DEAD_NODE_SECONDS,
    )


class _AsciiJson(JsonSerializer):
    """Writes JSON with all non-ASCII characters escaped.

    The client's own serializer turns a lone surrogate, which an undecodable file name has, into invalid
    UTF-8.
    """

    def json_dumps(self, data: Any) -> bytes:
        return json.dumps(data).encode()


class _Node(Urllib3HttpNode):
    """The connection to one node, with docbarge's timeouts, CAs and proxy. The client creates one per URL."""

    proxy: str
    reply_seconds: float
    signer: Signer | None

    def __init__(self, config: NodeConfig) -> None:
        super().__init__(config)
        # The client would add certifi's CAs to those that the user has chosen.
        if isinstance(self.pool, urllib3.HTTPSConnectionPool):
            self.pool.ca_certs = None
        if self.proxy:
            self.pool = _ProxiedPool(self.proxy, config)  # type: ignore[assignment]

    def perform_request(self, method: str, target: str, **options: Any) -> Any:  # type: ignore[override]
        if self.signer:
            signed = self.signer.sign(method, self.base_url + target, options.get("body"))
            options["headers"] = HttpHeaders({**(options.get("headers") or {}), **signed})
        # The client uses one timeout for connecting and reading, so a host that is down would take as long to
        # fail as a slow reply.
        timeout = urllib3.Timeout(connect=_CONNECT_SECONDS, read=self.reply_seconds)
        options["request_timeout"] = timeout
        try:
            reply = super().perform_request(method, target, **options)
        except TransportError as error:
            error.add_note(self.base_url)  # so that a message can name the node
            raise
        headers = reply.meta.headers
        headers.pop("Warning", None)  # a deprecation warning, which the client would print
        headers["Content-Type"] = "application/json"
        try:
            if reply.meta.status >= 300 or not ("X-Elastic-Product" in headers or reply.body[:1] == b"{"):
                json.loads(reply.body)
        except ValueError:  # e.g. a proxy's error page; the client would raise on it and lose the status
            return reply._replace(body=json.dumps(reply.body[:4096].decode(errors="replace")).encode())
        return reply


class _ProxiedPool:
    """A connection pool that sends a node's requests through an HTTP proxy.

    The client's own proxy support needs `requests`, and obeys environment variables meant for other programs.
    """

    def __init__(self, proxy: str, node: NodeConfig) -> None:
        self._origin = f"{node.scheme}://{f'[{node.host}]' if ':' in node.host else node.host}:{node.port}"
        self._manager = urllib3.ProxyManager(
            proxy, proxy_headers=_proxy_headers(proxy), maxsize=64, ssl_context=node.ssl_context
        )

    def urlopen(self, method: str, path: str, **options: Any) -> urllib3.BaseHTTPResponse:
        return self._manager.urlopen(method, self._origin + path, redirect=False, **options)

    def close(self) -> None:
        self._manager.clear()


def _proxy_headers(proxy: str) -> dict[str, str]:
    credentials = urllib3.util.parse_url(proxy).auth
    return urllib3.make_headers(proxy_basic_auth=unquote(credentials)) if credentials else {}


def _tls(target: Target) -> ssl.SSLContext:
    context = ssl.create_default_context(cadata=target.ca_pem or None)
    # Python 3.13 turns strict checks on, and they refuse the CAs that elasticsearch-certutil makes.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # a pinned certificate need not be a root CA
    return context


def certificate_with_fingerprint(target: Target) -> str:
    """Returns, as PEM, the certificate in the server's chain that has the target's fingerprint.

    The caller then trusts it as a CA. The client's own fingerprint check only tests that the certificate is
    somewhere in the chain, so it also accepts a server that the certificate has not signed. No credentials
    are sent here.
    """
    failure: DocbargeError | None = None
    for url in target.urls:
        try:
            chain = _certificate_chain(url, target.proxy)
        except (OSError, HTTPException) as error:
            failure = failure or DocbargeError(
                f"cannot reach {url}: {getattr(error, 'strerror', None) or error}. "
                "Check the URL, and that the server is up."
            )
            continue
        for pem in chain:
            if hashlib.sha256(ssl.PEM_cert_to_DER_cert(pem)).hexdigest() == target.fingerprint:
                return pem
        failure = UsageError(
            f"the certificate of {url} is not trusted: none in its chain has the fingerprint in "
            "DOCBARGE_ES_FINGERPRINT. Check that, or set DOCBARGE_ES_CA_CERT to the PEM file of its CA."
        )
    assert failure
    raise failure


def _certificate_chain(url: str, proxy: str) -> list[str]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    node, first = url_to_node_config(url), url_to_node_config(proxy or url, use_default_ports_for_scheme=True)
    connection = HTTPSConnection(first.host, first.port, timeout=_CONNECT_SECONDS, context=context)
    if proxy:
        connection.set_tunnel(node.host, node.port, _proxy_headers(proxy))
    with closing(connection):
        connection.connect()
        # There is no public method for the chain before Python 3.13.
        chain = connection.sock._sslobj.get_unverified_chain()  # type: ignore[union-attr]
        return [certificate.public_bytes() for certificate in chain]

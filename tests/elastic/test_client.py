"""How requests travel: trust in certificates, Cloud IDs and proxies. A small server stands for a node."""

import base64
import json
import select
import socket
import ssl
import threading
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from docbarge.elastic.faults import ServerError
from docbarge.elastic.server import Busy, Server
from docbarge.elastic.target import Target
from docbarge.errors import DocbargeError, UsageError
from docbarge.index.engines import credentials
from tests.gateway import ELASTIC, gateway

CA = trustme.CA()
CA_CERTIFICATE = x509.load_pem_x509_certificate(CA.cert_pem.bytes())
FINGERPRINT = CA_CERTIFICATE.fingerprint(hashes.SHA256()).hex(":").upper()


def connect(url, **variables):
    variables = {"USER": "clerk", "PASSWORD": "secret"} | variables
    return Server(Target.from_environment(url, {f"DOCBARGE_ES_{k}": v for k, v in variables.items()}))


@contextmanager
def listening(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as listener:
        listener.seen = []
        if tls:
            listener.socket = tls.wrap_socket(listener.socket, server_side=True)
        listener.url = f"{'https' if tls else 'http'}://127.0.0.1:{listener.server_port}"
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield listener
        finally:
            listener.shutdown()


class Node(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(200)
        for name, value in (ELASTIC | {"Content-Length": "2", "Warning": '299 ES "deprecated"'}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *_):
        pass


class Proxy(Node):
    def do_CONNECT(self):
        self.server.seen.append((self.headers["Proxy-Authorization"], self.headers["Authorization"]))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as node:
            self.send_response(200)
            self.end_headers()
            other = {node: self.connection, self.connection: node}
            while (ready := select.select(list(other), [], [], 5)[0]) and (data := ready[0].recv(1 << 16)):
                other[ready[0]].sendall(data)


def https_node(tmp_path, key_and_certificate=None):
    own = key_and_certificate or CA.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.bytes()
    (tmp_path / "node.pem").write_bytes(own + CA.cert_pem.bytes())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "node.pem")
    return listening(Node, context)


@pytest.mark.filterwarnings("error::elasticsearch.ElasticsearchWarning")
@pytest.mark.parametrize(
    "typed", [FINGERPRINT, f"sha256 Fingerprint={FINGERPRINT}\n"], ids=["bare", "openssl"]
)
def test_a_fingerprint_names_the_ca_and_jobs_get_its_certificate(tmp_path, typed):
    with https_node(tmp_path) as node:
        server = connect(node.url, FINGERPRINT=typed)
        assert server.request("GET", "/a") == {}
    assert credentials.unpack(credentials.pack(server.target)).ca_pem == CA.cert_pem.bytes().decode()


def test_another_fingerprint_is_refused_before_any_request(tmp_path):
    with https_node(tmp_path) as node, pytest.raises(UsageError, match="none in its chain"):
        connect(node.url, FINGERPRINT="0" * 64)
    assert node.seen == []


def test_a_server_that_only_shows_the_ca_is_refused(tmp_path):
    """The client's own check of a fingerprint accepts this server."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    unsigned = x509.CertificateBuilder(
        CA_CERTIFICATE.subject, x509.Name.from_rfc4514_string("CN=a"), key.public_key(), 1
    )
    signed = unsigned.not_valid_before(now - timedelta(1)).not_valid_after(now + timedelta(1))
    signed = signed.add_extension(
        x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    own = key.private_bytes(pem, form, serialization.NoEncryption())
    own += signed.sign(key, hashes.SHA256()).public_bytes(pem)
    with https_node(tmp_path, own) as node, pytest.raises(UsageError, match=r"not trusted.*signature"):
        connect(node.url, FINGERPRINT=FINGERPRINT).request("GET", "/a")
    assert node.seen == []


def test_only_the_chosen_ca_is_trusted(tmp_path, monkeypatch):
    CA.cert_pem.write_to_path(tmp_path / "public.pem")
    trustme.CA().cert_pem.write_to_path(tmp_path / "chosen.pem")
    monkeypatch.setattr(
        "elastic_transport._node._http_urllib3.DEFAULT_CA_CERTS", str(tmp_path / "public.pem")
    )
    with https_node(tmp_path) as node, pytest.raises(UsageError, match="not trusted"):
        connect(node.url, CA_CERT=str(tmp_path / "chosen.pem")).request("GET", "/a")


def test_a_proxy_carries_https_without_seeing_the_credentials(tmp_path):
    with https_node(tmp_path) as node, listening(Proxy) as proxy:
        server = connect(node.url, FINGERPRINT=FINGERPRINT, PROXY=proxy.url.replace("//", "//me:a%40b@"))
        assert server.request("GET", "/a") == {}
    assert node.seen == ["/a"]
    assert proxy.seen == [(f"Basic {base64.b64encode(b'me:a@b').decode()}", None)] * 2
    assert "a%40b" not in repr(server.target) + credentials.pack(server.target)


def test_a_proxy_gets_plain_requests_and_is_named_when_it_is_down():
    with listening(Proxy) as proxy:
        connect("http://127.0.0.1:9/es", PROXY=proxy.url).request("GET", "/a")
    assert proxy.seen == ["http://127.0.0.1:9/es/a"]
    with pytest.raises(DocbargeError, match="the proxy failed: Connection refused"):
        connect("http://127.0.0.1:9", PROXY=proxy.url).request("GET", "/a")


def test_other_programs_proxy_variables_are_not_used(monkeypatch):
    with listening(Node) as node, listening(Proxy) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        connect(node.url).request("GET", "/a")
    assert (node.seen, proxy.seen) == (["/a"], [])


def test_a_cloud_id_stands_for_its_url():
    cloud_id = "legal:" + base64.b64encode(b"eu.cloud.example:9243$abc123$def456").decode()
    assert Target.from_environment(cloud_id, {}).urls == ("https://abc123.eu.cloud.example:9243",)
    with pytest.raises(UsageError, match="whole Cloud ID"):
        Target.from_environment(cloud_id[:-3], {})


def test_a_name_that_is_not_utf_8_is_sent_as_valid_json():
    bodies = []
    with gateway("", lambda request: bodies.append(request.body) or (200, ELASTIC, b"{}")) as url:
        connect(url).request("POST", "/a", {"name": "caf\udce9"})
    assert json.loads(bodies[0].decode()) == {"name": "caf\udce9"}


@pytest.mark.parametrize(("status", "counts"), [(429, (5, 6)), (413, (5, 6)), (503, (1,))])
def test_a_node_is_skipped_only_when_it_is_down_and_its_status_is_kept(status, counts):
    """The client shuffles the nodes, and asks a failing one twice in a row if it comes first."""
    with (
        gateway("", lambda request: (status, ELASTIC, b"<html>")) as failing,
        gateway("", lambda request: (200, ELASTIC, b"{}")) as healthy,
    ):
        server, errors = connect(f"{failing},{healthy}"), []
        for _ in range(10):
            try:
                server.attempt(lambda client: client.info())
            except (Busy, ServerError) as error:
                errors.append(error)
    assert [error.fault.status for error in errors] in [[status] * count for count in counts]
    assert not any(healthy in str(error) for error in errors)

"""Plain WebHDFS requests, and a gateway for faults that real daemons cannot be made to show on cue."""

import socket
import threading
import uuid
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, quote, urlencode, urlsplit

import urllib3

from docbarge.storage.hdfs.faults import origin
from docbarge.storage.places import open_store

HANG_UP = "hang up"


def new_place():
    return open_store(f"hdfs:///tmp/test-{uuid.uuid4().hex[:10]}")


def login(hadoop):
    return urllib3.make_headers(basic_auth=f"tests:{hadoop.password_file.read_text()}")


def as_superuser(hadoop, method, path, op, **query):
    query = urlencode({"op": op, "user.name": "hdfs"} | query)
    reply = urllib3.request(
        method, f"{hadoop.webhdfs_url}/webhdfs/v1{quote(path)}?{query}", headers=login(hadoop), timeout=60
    )
    assert reply.status == 200, reply.data
    return reply.json() if reply.data else None


def status(hadoop, path):
    return as_superuser(hadoop, "GET", path, "GETFILESTATUS")["FileStatus"]


@contextmanager
def dead_address():
    """The port is held, so that no other program can answer on it."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes = b""
    location: str = ""
    length: int | None = None  # what the header promises, if not the truth


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    body: bytes
    to_datanode: bool
    headers: dict

    def asks(self, op, *, datanode=False):
        return self.parameter("op") == op and self.to_datanode == datanode

    def parameter(self, name):
        return parse_qs(urlsplit(self.url).query).get(name, [""])[0]

    def forward(self, **changes):
        sent = replace(self, **changes)
        reply = urllib3.request(
            sent.method,
            sent.url,
            body=sent.body or None,
            headers=sent.headers,
            redirect=False,
            retries=False,
            timeout=60,
        )
        return Reply(reply.status, reply.data, reply.headers.get("Location", ""))


@contextmanager
def gateway(hadoop, decide):
    """Gives a namenode's URL, and stands before the datanode too. `decide` gives a Reply, HANG_UP or None."""
    real = {}

    def to_datanode(method, path, body):
        request = Request(method, real["datanode"] + path, body, True, {})
        return decide(request) or request.forward()

    def to_namenode(method, path, body):
        request = Request(method, hadoop.webhdfs_url + path, body, False, login(hadoop))
        if decided := decide(request):
            return decided
        reply = request.forward()
        if reply.location:
            real["datanode"] = origin(reply.location)
            return replace(reply, location=reply.location.replace(real["datanode"], datanode))
        return reply

    with serving(to_datanode) as datanode, serving(to_namenode) as namenode:
        yield namenode


@contextmanager
def serving(answer):
    class Handler(BaseHTTPRequestHandler):
        def serve(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            reply = answer(self.command, self.path, body)
            if reply == HANG_UP:
                return
            with suppress(ConnectionError):
                self.send_response(reply.status)
                self.send_header("Content-Length", reply.length or len(reply.body))
                if reply.location:
                    self.send_header("Location", reply.location)
                self.end_headers()
                self.wfile.write(reply.body)

        do_GET = do_PUT = do_DELETE = serve

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()

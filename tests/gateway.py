"""A gateway in front of a real node, for faults that the node cannot be made to show on cue."""

import json
import socket
import struct
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import urllib3

ELASTIC = {"X-Elastic-Product": "Elasticsearch", "Content-Type": "application/json"}
RESET = "reset"


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    upstream: str

    @property
    def is_bulk(self):
        return "/_bulk" in self.path

    def forward(self, body=None):
        reply = urllib3.request(
            self.method,
            self.upstream + self.path,
            body=body or self.body or None,
            headers=self.headers,
            timeout=60,
        )
        is_elastic = "X-Elastic-Product" in reply.headers
        return reply.status, ELASTIC if is_elastic else {"Content-Type": "application/json"}, reply.data

    def answer_items(self, chosen, item):
        """Answer the chosen documents of a bulk with `item`, and forward the rest."""
        lines = self.body.splitlines(keepends=True)
        actions = [b"".join(lines[n : n + 2]) for n in range(0, len(lines), 2)]
        picked = [chosen(action) for action in actions]
        rest = b"".join(action for action, pick in zip(actions, picked, strict=True) if not pick)
        real = iter(json.loads(self.forward(rest)[2])["items"] if rest else [])
        items = [{"index": item} if pick else next(real) for pick in picked]
        return 200, ELASTIC, json.dumps({"items": items}).encode()


@contextmanager
def gateway(upstream, decide):
    """Gives its URL. `decide(request)` gives a status, headers and a body; RESET; or None to forward."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {
                k.title(): v
                for k, v in self.headers.items()
                if k.lower().startswith(("accept", "authorization", "content-type", "x-amz-"))
                and k.lower() != "accept-encoding"
            }
            request = Request(self.command, self.path, headers, body, upstream)
            reply = decide(request) or request.forward()
            if reply == RESET:
                self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                self.connection.close()
                return
            status, headers, content = reply
            self.send_response(status)
            for name, value in (headers | {"Content-Length": len(content)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = answer

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()

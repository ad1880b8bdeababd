"""Real S3 servers on loopback, and a proxy for the faults that they cannot be made to show."""

import http.client
import json
import os
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from docbarge.sandbox.ports import free_ports
from tests.servers import installed

KINDS = ["minio", "seaweedfs"]
BUCKET = "legal"
KEY, SECRET = "testing-key", "testing-secret-quokka"


def variables(endpoint):
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
    }


def client(endpoint):
    config = Config(retries={"total_max_attempts": 1}, read_timeout=60)
    return boto3.Session(KEY, SECRET, region_name="us-east-1").client(
        "s3", endpoint_url=endpoint, config=config
    )


def command(kind, folder, host, port, *others):
    """Returns a server's command and variables. SeaweedFS takes seven more ports."""
    if kind == "minio":
        settings = {"ROOT_USER": KEY, "ROOT_PASSWORD": SECRET, "UPDATE": "off", "BROWSER": "off"}
        program = [installed(kind) / "bin/minio", "server", folder, "--address", f"{host}:{port}"]
        return program, {f"MINIO_{name}": value for name, value in settings.items()}
    keys = [{"accessKey": KEY, "secretKey": SECRET}]
    identity = {"name": "tests", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    Path(folder, "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{grpc}" for part in ("s3", "master", "volume", "filer") for grpc in ("", ".grpc")]
    options = dict(zip(names, (port, *others), strict=True))
    options |= {"dir": folder, "ip": host, "ip.bind": host, "s3.config": f"{folder}/s3.json", "s3": "true"}
    options |= {"s3.port.iceberg": 0, "master.volumeSizeLimitMB": 256, "volume.max": 32}
    options["master.telemetry"] = "false"
    return [installed(kind) / "bin/weed", "server", *(f"-{k}={v}" for k, v in options.items())], {}


@contextmanager
def started(kind):
    """Gives the endpoint of a new server that has BUCKET."""
    ports = free_ports([None] * 8)
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as log:
        program, settings = command(kind, folder, "127.0.0.1", *ports)
        environment = settings | {"HOME": folder, "PATH": os.defpath}
        with subprocess.Popen(program, env=environment, cwd=folder, stdout=log, stderr=log) as process:
            try:
                endpoint, deadline = f"http://127.0.0.1:{ports[0]}", time.monotonic() + 120
                while not is_ready(client(endpoint)):
                    assert process.poll() is None, log.seek(0) or log.read()[-2000:]
                    assert time.monotonic() < deadline
                    time.sleep(0.3)
                yield endpoint
            finally:
                process.kill()


def is_ready(s3):
    with suppress(BotoCoreError, ClientError):
        if not s3.list_buckets()["Buckets"]:
            s3.create_bucket(Bucket=BUCKET)
        return s3.put_object(Bucket=BUCKET, Key="ready", Body=b"yes")
    return False


@dataclass
class Request:
    method: str
    target: str
    headers: dict
    body: bytes
    upstream: str

    @property
    def key(self):
        return unquote(urlsplit(self.target).path).removeprefix(f"/{BUCKET}").removeprefix("/")

    @property
    def is_listing(self):
        return "list-type=2" in self.target

    def parameter(self, name):
        return parse_qs(urlsplit(self.target).query).get(name, [""])[0]

    def forward(self):
        connection = http.client.HTTPConnection(urlsplit(self.upstream).netloc, timeout=60)
        connection.request(self.method, self.target, self.body or None, self.headers)
        with connection.getresponse() as reply:
            return reply.status, dict(reply.headers) | {"Transfer-Encoding": None}, reply.read()


def error(status, code, message="From the test."):
    return status, {}, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>".encode()


@contextmanager
def proxy(upstream, decide):
    """Gives its endpoint. `decide(request)` gives a status, headers and a body, or None to forward.

    A header whose value is None is left out.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = Request(self.command, self.path, dict(self.headers), body, upstream)
            status, headers, content = decide(request) or request.forward()
            self.send_response_only(status)
            for name, value in ({"Content-Length": len(content), "Connection": "close"} | headers).items():
                if value is not None:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PUT = do_DELETE = do_HEAD = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.server_port}"
        finally:
            listener.shutdown()

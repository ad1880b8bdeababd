"""`docbarge serve`, as a user starts it."""

import json
import os
from contextlib import contextmanager
from urllib.parse import parse_qs, urlsplit

import urllib3

from tests.running import start


class Site:
    def __init__(self, url):
        self.url, self.origin = url, url.partition("/?")[0]
        (self.token,) = parse_qs(urlsplit(url).query)["token"]

    def get(self, path, *, token=True, **headers):
        joined = f"{path}{'&' if '?' in path else '?'}token={self.token}" if token else path
        return urllib3.request("GET", self.origin + joined, headers=headers, retries=False, timeout=60)


@contextmanager
def serving(index, *options, **how):
    with start("serve", "--index", index, "--port", "0", "--json", *options, **how) as process:
        try:
            yield Site(json.loads(process.stdout.readline() or process.stderr.read())["url"])
        finally:
            process.terminate()
        assert b"Traceback" not in process.communicate(timeout=30)[1]


@contextmanager
def behind_proxy(index):
    """Gives a function that sends a user's request as a proxy would."""
    secret, header = "only the proxy knows this", "X-Remote-User"
    options = ("--index", index, "--port", "0", "--user-header", header, "--json")
    with start("serve", *options, env=os.environ | {"DOCBARGE_PROXY_SECRET": secret}) as process:
        try:
            origin = json.loads(process.stdout.readline() or process.stderr.read())["url"].rstrip("/")
            yield lambda user, path: urllib3.request(
                "GET",
                origin + path,
                headers={header: user, "X-Docbarge-Secret": secret},
                retries=False,
                timeout=60,
            )
        finally:
            process.terminate()

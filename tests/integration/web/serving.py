"""`docbarge serve`, as a user starts it."""

import json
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

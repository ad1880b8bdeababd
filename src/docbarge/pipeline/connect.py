"""Choosing the server: the one that is named, or else the sandbox."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from docbarge.elastic.server import RETRY_SECONDS, Request, Server
from docbarge.elastic.target import OTHER_VARIABLES, VARIABLES, Target
from docbarge.errors import UsageError
from docbarge.folder.layout import RecordFolder
from docbarge.report import SILENT, Reporter
from docbarge.sandbox import cluster

_INTERACTIVE_RETRY_SECONDS = 15


def connect(
    url: str | None = None,
    reporter: Reporter = SILENT,
    *,
    records: RecordFolder | None = None,
    retry_seconds: float = RETRY_SECONDS,
) -> Server:
    """Connects to `url` or DOCBARGE_ES_URL. With neither, uses the sandbox, and starts it if necessary."""
    if url := (url or os.environ.get("DOCBARGE_ES_URL", "")).strip():
        return Server(Target.from_environment(url), reporter, retry_seconds)
    if records and (address := records.sent_to()):
        raise UsageError(
            f"no server is named, and the records in {records.store.place} were last sent to {address}. "
            "Set DOCBARGE_ES_URL or --es-url. To send them to the sandbox, run `docbarge cluster start` "
            'and `eval "$(docbarge cluster env)"` first.'
        )
    if cluster.running() is None:
        reporter.note("No server is named, so docbarge starts its sandbox. `docbarge cluster stop` stops it.")
    node = cluster.ensure(reporter=reporter)
    return Server(Target(node.urls, node.user, node.password), reporter, retry_seconds)


def connect_for_reading(url: str | None = None, reporter: Reporter = SILENT) -> Server:
    """Like `connect`, but gives up sooner on a failing server, since a user is waiting for the answer."""
    return connect(url, reporter, retry_seconds=_INTERACTIVE_RETRY_SECONDS)


def connect_briefly(url: str | None) -> Server | None:
    """Like `connect`, but starts no sandbox, and does not wait for a server that fails."""
    if (url or os.environ.get("DOCBARGE_ES_URL", "")).strip():
        return connect(url, retry_seconds=0)
    node = cluster.running()
    return Server(Target(node.urls, node.user, node.password), retry_seconds=0) if node else None


def connect_to_other(url: str, reporter: Reporter = SILENT) -> Server:
    """Connects to a second cluster for reading, using only the credentials in DOCBARGE_OTHER_ES_*."""
    target = Target.from_environment(url, prefix=OTHER_VARIABLES)
    with _naming_other_variables():
        return _OtherServer(target, reporter, _INTERACTIVE_RETRY_SECONDS)


def following_sandbox(server: Server) -> Callable[[], Server]:
    """Returns a function that gives the server. The sandbox may come back with another port and password."""
    is_sandbox = not cluster_address(server)

    def current() -> Server:
        nonlocal server
        if is_sandbox and (node := cluster.running()):
            # Other credentials than the sandbox's own are kept, since they may grant less.
            password = node.password if server.target.user == node.user else server.target.password
            if (target := replace(server.target, urls=node.urls, password=password)) != server.target:
                server = Server(target, server.reporter, server.retry_seconds)
        return server

    return current


def cluster_address(server: Server) -> str:
    """Returns the address that a record folder stores for this server. It is empty for the sandbox.

    The stored address stops a later run that lacks DOCBARGE_ES_URL from loading the sandbox by mistake.
    """
    return "" if cluster.is_own(server.target.urls) else server.target.address


class _OtherServer(Server):
    """A server whose error messages name the DOCBARGE_OTHER_ES_* variables."""

    def attempt(self, request: Request) -> Any:
        with _naming_other_variables():
            return super().attempt(request)


@contextmanager
def _naming_other_variables() -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        error.args = (str(error).replace(VARIABLES, OTHER_VARIABLES),)
        raise

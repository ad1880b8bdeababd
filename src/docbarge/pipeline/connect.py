"""Choosing the server: the one that is named, or else the sandbox."""

import os

from docbarge.elastic.server import PATIENCE, Server
from docbarge.elastic.target import Target
from docbarge.errors import UsageError
from docbarge.parts.folder import RecordFolder
from docbarge.report import SILENT, Reporter
from docbarge.sandbox import cluster


def connect(
    url: str | None = None,
    reporter: Reporter = SILENT,
    *,
    records: RecordFolder | None = None,
    patience: float = PATIENCE,
) -> Server:
    """The server at `url` or DOCBARGE_ES_URL. With neither, the sandbox's node, started if need be."""
    if url := (url or os.environ.get("DOCBARGE_ES_URL", "")).strip():
        return Server(Target.from_environment(url), reporter, patience)
    if records and (address := records.sent_to()):
        raise UsageError(
            f"no server is named, and the records in {records.store.place} were last sent to {address}. "
            "Set DOCBARGE_ES_URL or --es-url. To send them to the sandbox, run `docbarge cluster start` "
            'and `eval "$(docbarge cluster env)"` first.'
        )
    if cluster.running() is None:
        reporter.note("No server is named, so docbarge starts its sandbox. `docbarge cluster stop` stops it.")
    node = cluster.start(reporter=reporter)
    return Server(Target((node.url,), node.user, node.password), reporter, patience)


def connect_for_reading(url: str | None = None, reporter: Reporter = SILENT) -> Server:
    """As `connect`, for a person who waits for the answer: it gives up on a failing server sooner."""
    return connect(url, reporter, patience=15)


def remember_server(records: RecordFolder, server: Server) -> None:
    """So that a scheduled run which has lost its environment fails, and does not fill the sandbox."""
    node = cluster.running()
    records.remember_sent_to("" if node and node.url in server.target.urls else server.target.address)

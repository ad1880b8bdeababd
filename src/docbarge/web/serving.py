"""`serve`: runs the search page, reachable only from this machine."""

import logging
import secrets
import socket
from collections.abc import Callable, Iterable

from waitress.server import create_server

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.errors import UsageError
from docbarge.pipeline.connect import connect, following_sandbox
from docbarge.pipeline.originals import Originals
from docbarge.report import SILENT, Reporter
from docbarge.search.scope import IndexNames, index_names
from docbarge.web import DEFAULT_PORT
from docbarge.web.pages import make_app

_LOOPBACK = "127.0.0.1"
_RETRY_SECONDS = 2  # short, because an error page is more useful than a long wait


def serve(
    ready: Callable[[str], None],
    index: IndexNames = DEFAULT_INDEX,
    *,
    url: str | None = None,
    port: int | None = None,
    roots: Iterable[str] = (),
    reporter: Reporter = SILENT,
) -> None:
    """Serve until interrupted. `ready` is given the page's address, with its token."""
    indices = index_names(index)
    originals, token = Originals(roots), secrets.token_urlsafe(24)
    with _listen(port) as listener:
        server = connect(url, reporter, retry_seconds=_RETRY_SECONDS)
        reporter.note(f"Server:  {server.target.address}")
        reporter.note(f"Index:   {', '.join(indices)}")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = make_app(following_sandbox(server), indices, originals, token, reporter)
        running = create_server(app, sockets=[listener], threads=8, max_request_body_size=1024)
        ready(f"http://{_LOOPBACK}:{listener.getsockname()[1]}/?token={token}")
        running.run()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, DEFAULT_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UsageError(f"cannot listen on port {port}: {error.strerror}. Give another --port.") from None

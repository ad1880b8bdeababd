"""`serve`: runs the search page and the JSON API, reachable only from this machine."""

import logging
import os
import re
import secrets
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from waitress.server import create_server

from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.errors import UsageError
from docbarge.originals.opening import Originals
from docbarge.pipeline.connect import connect, following_sandbox
from docbarge.report import SILENT, Reporter
from docbarge.search.scope import IndexNames, index_names
from docbarge.web.app import make_app
from docbarge.web.guard import ProxyGuard, TokenGuard
from docbarge.web.listening import LOOPBACK, on_path, on_port

SECRET_VARIABLE = "DOCBARGE_PROXY_SECRET"
API_TOKEN_VARIABLE = "DOCBARGE_API_TOKEN"
_MIN_SECRET = 16
_RETRY_SECONDS = 2  # short, because an error page is more useful than a long wait


@dataclass(frozen=True)
class Proxy:
    """A proxy that logs people in. Without a socket, it must send the secret in DOCBARGE_PROXY_SECRET."""

    user_header: str
    socket: str | Path | None = None
    socket_group: str | None = None  # the proxy's group, which may open the socket


def serve(
    ready: Callable[[str], None],
    index: IndexNames = DEFAULT_INDEX,
    *,
    url: str | None = None,
    port: int | None = None,
    roots: Iterable[str] = (),
    proxy: Proxy | None = None,
    reporter: Reporter = SILENT,
) -> None:
    """Serve until interrupted. `ready` is given the page's address, with its token if it has one."""
    indices, originals = index_names(index), Originals(roots)
    guard = _proxy_guard(proxy, port) if proxy else TokenGuard(secrets.token_urlsafe(24), _api_token())
    path = Path(proxy.socket).expanduser().absolute() if proxy and proxy.socket else None
    with on_path(path, proxy.socket_group) if proxy and path else on_port(port) as listener:
        server = connect(url, reporter, retry_seconds=_RETRY_SECONDS)
        reporter.note(f"Server:  {server.target.address}")
        reporter.note(f"Index:   {', '.join(indices)}")
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        app = make_app(following_sandbox(server), indices, originals, guard, reporter)
        running = create_server(app, sockets=[listener], threads=8, max_request_body_size=1024)
        address = f"unix:{path}" if path else f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        ready(f"{address}?token={guard.token}" if isinstance(guard, TokenGuard) else address)
        running.run()


def _proxy_guard(proxy: Proxy, port: int | None) -> ProxyGuard:
    secret = os.environ.get(SECRET_VARIABLE, "").strip()
    if not re.fullmatch("[A-Za-z0-9-]+", proxy.user_header):
        raise UsageError("name the proxy's header with --user-header, in letters, digits and hyphens.")
    if proxy.socket and port is not None:
        raise UsageError("give --socket or --port, not both.")
    if proxy.socket_group and not proxy.socket:
        raise UsageError("--socket-group goes with --socket.")
    if (secret or not proxy.socket) and not (len(secret) >= _MIN_SECRET and secret.isascii()):
        raise UsageError(
            f"anyone on this machine could send the header {proxy.user_header}. Give --socket, or set "
            f"{SECRET_VARIABLE} to {_MIN_SECRET} or more random characters, which the proxy sends too."
        )
    return ProxyGuard(proxy.user_header, secret, _api_token())


def _api_token() -> str:
    token = os.environ.get(API_TOKEN_VARIABLE, "").strip()
    if token and not (len(token) >= _MIN_SECRET and re.fullmatch("[!-~]+", token)):
        raise UsageError(
            f"set {API_TOKEN_VARIABLE} to {_MIN_SECRET} or more random characters, without spaces."
        )
    return token

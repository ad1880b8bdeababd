import json

import click

from docbarge.cli import options
from docbarge.cli.output import show
from docbarge.cli.progress import reporter
from docbarge.web import DEFAULT_PORT


@click.command("serve")
@click.option(
    "--port", metavar="N", type=click.IntRange(0, 65535), help=f"Default: {DEFAULT_PORT}, or a free one."
)
@click.option("--user-header", metavar="NAME", help="Run behind a proxy that names the user in this header.")
@click.option("--socket", metavar="FILE", help="For that proxy, listen on a Unix socket in place of a port.")
@click.option("--socket-group", metavar="GROUP", help="The proxy's group, which may open the socket.")
@options.roots
@options.servers
@options.common
def command(
    port: int | None,
    user_header: str | None,
    socket: str | None,
    socket_group: str | None,
    roots: tuple[str, ...],
    index: tuple[str, ...],
    url: str | None,
    as_json: bool,
) -> None:
    """Serve a search page and a JSON API on this machine, until Ctrl-C.

    It prints the page's address, which holds a token. Behind a proxy there is no token, and each user sees
    only the files that they could open. /api/openapi.json describes the API, which also takes the token
    in DOCBARGE_API_TOKEN.

    \b
      docbarge serve --index legal-2019
      docbarge serve --root /share/legal=/mnt/legal
      docbarge serve --user-header X-Remote-User --socket page.sock --socket-group www-data
    """
    from docbarge.web.serving import Proxy, serve

    def ready(address: str) -> None:
        show(
            [json.dumps({"url": address}) if as_json else f"{'Listening on' if proxy else 'Open'} {address}"]
        )

    is_proxied = user_header is not None or socket or socket_group
    proxy = Proxy(user_header or "", socket, socket_group) if is_proxied else None
    serve(ready, index, url=url, port=port, roots=filter(None, roots), proxy=proxy, reporter=reporter())

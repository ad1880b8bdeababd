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
@options.roots
@options.servers
@options.common
def command(
    port: int | None, roots: tuple[str, ...], index: tuple[str, ...], url: str | None, as_json: bool
) -> None:
    """Serve a search page to this machine's browser, until Ctrl-C.

    It prints the page's address, which holds a token.

    \b
      docbarge serve --index legal-2019
      docbarge serve --root /share/legal=/mnt/legal
    """
    from docbarge.web.serving import serve

    def ready(address: str) -> None:
        show([json.dumps({"url": address}) if as_json else f"Open {address}"])

    serve(ready, index, url=url, port=port, roots=filter(None, roots), reporter=reporter())

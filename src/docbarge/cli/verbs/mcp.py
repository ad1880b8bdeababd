from functools import cache
from importlib.util import find_spec

import click

from docbarge.cli import options
from docbarge.cli.progress import reporter
from docbarge.errors import UsageError


@click.command("mcp")
@options.as_user
@options.servers
@options.config
def command(as_user: str | None, index: tuple[str, ...], url: str | None) -> None:
    """Let an assistant search and read the archive, through the Model Context Protocol.

    The assistant starts this command, and talks to it over standard input and output. Its tools are search,
    ask, read and overview. What they return goes wherever the assistant sends it.

    \b
      docbarge mcp --index legal-2019 --as ida
    """
    if not find_spec("mcp"):
        raise UsageError("this needs the MCP SDK. Run `pip install 'docbarge[mcp]'`.")
    from docbarge.assistant import make_server
    from docbarge.pipeline.connect import connect_for_reading, following_sandbox
    from docbarge.search.scope import index_names, open_scope
    from docbarge.users import find_user

    names = index_names(index)
    if as_user is not None:
        find_user(as_user)
    # The sandbox takes longer to start than a client waits for its greeting.
    server = cache(lambda: following_sandbox(connect_for_reading(url, reporter())))
    make_server(lambda: open_scope(server()(), names, as_user)).run("stdio")

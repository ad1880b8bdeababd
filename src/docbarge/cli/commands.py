"""The command tree. Each verb imports the library when it runs, so that --help is quick."""

import click

from docbarge import __version__
from docbarge.cli.verbs import (
    ask,
    cluster,
    compare,
    export,
    extract,
    forget,
    index,
    ingest,
    inspect,
    mcp,
    search,
    serve,
    status,
    user_filter,
    verify,
)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="docbarge")
def docbarge() -> None:
    """Load a document archive into Elasticsearch, and search it.

    \b
      docbarge ingest ~/Documents
      docbarge search python
      docbarge ask 'How do I install a package?'

    With no server named, docbarge runs one of its own: the sandbox. For your cluster, set DOCBARGE_ES_URL,
    with DOCBARGE_ES_USER and DOCBARGE_ES_PASSWORD or DOCBARGE_ES_API_KEY, and DOCBARGE_ES_CA_CERT for TLS.
    """


for verb in (
    ingest,
    extract,
    index,
    search,
    ask,
    export,
    serve,
    mcp,
    user_filter,
    compare,
    verify,
    status,
    forget,
    inspect,
    cluster,
):
    docbarge.add_command(verb.command)

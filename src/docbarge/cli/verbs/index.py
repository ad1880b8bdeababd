import sys
from typing import Any

import click

from docbarge.cli import options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import index_lines
from docbarge.parts.deletions import DeletionLimit


@click.command("index")
@click.argument("place")
@click.option(
    "-r", "--runner", type=click.Choice(["local"]), default="local", show_default=True, help="The engine."
)
@options.server
@options.writing
@options.deleting
@options.common
def command(place: str, as_json: bool, **given: Any) -> int:
    """Send records to the index, and check that all arrived.

    PLACE is a record folder, one file (plain or gzipped), or - for standard input. Only records that the
    index lacks are sent. With a record folder, its archive's documents that have no record are deleted.

    \b
      docbarge index records --index legal-2019
    """
    from docbarge.pipeline.load import index_records

    summary = index_records(
        sys.stdin.buffer if place == "-" else place,
        options.destination(given),
        url=given["url"],
        deletions=options.gather(DeletionLimit, given),
        reporter=reporter(),
    )
    if as_json:
        show_json(summary)
    else:
        show(index_lines(summary))
    return 0 if summary.clean() else 1

import click

from docbarge.amounts import counted
from docbarge.cli import options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.elastic.destination import Destination


@click.command("forget")
@click.argument("archive")
@options.server
@options.common
def command(archive: str, index: str, url: str | None, as_json: bool) -> None:
    """Delete an archive's documents from the index.

    ARCHIVE is its root, as `docbarge status` lists it. Its files and its record folder are not touched.

    \b
      docbarge forget /srv/old-share --index legal
    """
    from docbarge.index.forget import forget
    from docbarge.pipeline.connect import connect

    progress = reporter()
    done = forget(connect(url, progress), archive, Destination(index), progress)
    if as_json:
        return show_json(done)
    return show(
        [
            f"Deleted {counted(done.deleted, 'document')} of {done.archive} from the index {done.index}.",
            f"Its records, which hold the text, are still in {done.records}.",
        ]
    )

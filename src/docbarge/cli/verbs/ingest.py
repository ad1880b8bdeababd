from typing import Any

import click

from docbarge.cli import extract_options, job_options, options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import extract_code, ingest_lines, show_dry_run
from docbarge.extract.settings import Limits, Settings
from docbarge.parts.deletions import DeletionLimit


@click.command("ingest")
@click.argument("archive")
@click.option("--records", metavar="PLACE", help="The record folder. Default: one in the data folder.")
@job_options.running("spark reads and indexes on executors; hadoop only indexes there.")
@job_options.environment
@job_options.connector_jar
@options.webhdfs
@options.server
@extract_options.extracting
@options.writing
@options.deleting
@options.checking
@options.common
def command(archive: str, records: str | None, max_unread: float, as_json: bool, **given: Any) -> int:
    """Read the files under ARCHIVE, a folder on disk or in HDFS, and index them.

    Run it again to take in what has changed. Options that choose files or shape records are remembered.
    Scans are read last, once everything else can be searched.

    \b
      docbarge ingest ~/Documents --include '*.pdf' --exclude private/
    """
    from docbarge.pipeline.ingest import ingest
    from docbarge.storage.places import open_store

    to, files = options.destination(given), extract_options.archive(archive, given)
    runner, engine = job_options.runner(given), job_options.engine(given)
    how: dict[str, Any] = {
        "records": open_store(records, given["webhdfs"]) if records else None,
        "url": given["url"],
        "settings": options.gather(Settings, given),
        "limits": options.gather(Limits, given),
        "deletions": options.gather(DeletionLimit, given),
        "deep": given["deep"],
        "reporter": reporter(),
    }
    if given["dry_run"]:
        from docbarge.pipeline.preview import preview_ingest

        return show_dry_run(lambda each: preview_ingest(files, to, each, **how), as_json)
    summary = ingest(files, to, runner=runner, engine=engine, **how)
    if as_json:
        show_json(summary)
    else:
        show(ingest_lines(summary, max_unread))
    return extract_code(summary.extract, max_unread) or (
        0 if (summary.after_ocr or summary.index).clean() else 1
    )

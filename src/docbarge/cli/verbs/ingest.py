import click

from docbarge.cli import extract_options, job_options, options
from docbarge.cli.metrics import run_metrics
from docbarge.cli.options import JobOptions
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import DryRun, extract_code, ingest_lines
from docbarge.elastic.destination import Destination
from docbarge.extract.settings.options import Limits, Settings
from docbarge.folder.deletions import DeletionLimit
from docbarge.model.runs import RunOutcome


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
@options.metrics
@options.common
@options.grouped
def command(
    archive: str,
    records: str | None,
    destination: Destination,
    url: str | None,
    job: JobOptions,
    settings: Settings,
    limits: Limits,
    deletions: DeletionLimit,
    max_unread: float,
    dry_run: bool,
    deep: bool,
    metrics: str | None,
    as_json: bool,
) -> int:
    """Read the files under ARCHIVE, a folder on disk, in HDFS or in S3, and index them.

    Run it again to take in what has changed. Options that choose files or shape records are remembered.
    Scans are read last, once everything else can be searched.

    \b
      docbarge ingest ~/Documents --include '*.pdf' --exclude private/
    """
    from docbarge.pipeline.ingest import ingest
    from docbarge.pipeline.run_summary import finished_run
    from docbarge.storage.places import open_store

    files = extract_options.archive(archive, job.webhdfs)
    runner, engine = job_options.runner(job), job_options.engine(job)
    folder = open_store(records, job.webhdfs) if records else None
    if dry_run:
        from docbarge.pipeline.dry_run import preview_ingest

        listing = DryRun(as_json)
        return listing.finish(
            preview_ingest(
                files,
                destination,
                listing.add,
                records=folder,
                url=url,
                settings=settings,
                limits=limits,
                deletions=deletions,
                deep=deep,
                reporter=reporter(),
            )
        )
    with run_metrics(metrics, "ingest", open_store(files).place, destination.index) as measured:
        summary = ingest(
            files,
            destination,
            records=folder,
            url=url,
            settings=settings,
            limits=limits,
            deletions=deletions,
            deep=deep,
            runner=runner,
            engine=engine,
            max_unread=max_unread,
            reporter=reporter(),
        )
        measured.run = finished_run(
            measured.began, summary.extract, summary.index, summary.after_ocr, max_unread
        )
    if as_json:
        show_json(summary)
    else:
        show(ingest_lines(summary, max_unread))
    return extract_code(summary.extract, max_unread) or int(measured.run.outcome != RunOutcome.CLEAN)

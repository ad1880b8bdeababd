import sys

import click

from docbarge.cli import extract_options, job_options, options
from docbarge.cli.metrics import run_metrics
from docbarge.cli.options import JobOptions
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import DryRun, extract_code, extract_lines
from docbarge.errors import UsageError
from docbarge.extract.settings.options import Limits, Settings
from docbarge.folder.deletions import DeletionLimit


@click.command("extract")
@click.argument("archive")
@click.argument("place")
@click.option("--plain", is_flag=True, help="Write folder, file name and text only, to one file or to -.")
@job_options.running("Where the files are read.", "[local|spark]")
@job_options.environment
@options.webhdfs
@extract_options.extracting
@options.deleting
@options.checking
@options.metrics
@options.common
@options.grouped
def command(
    archive: str,
    place: str,
    plain: bool,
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
    """Turn the files under ARCHIVE, a folder on disk, in HDFS or in S3, into records.

    PLACE is a record folder, in any of those, or - for standard output. A
    record folder remembers the options that choose files or shape records, and later runs read only what
    has changed.

    \b
      docbarge extract ~/Documents records
      docbarge extract ~/Documents - --plain | cut -f 2
      docbarge extract hdfs:///archive hdfs:///records -r spark --master yarn --environment docbarge.pex
    """
    from docbarge.extract.run import extract
    from docbarge.extract.stream import extract_plain, extract_to_stream
    from docbarge.pipeline.run_summary import finished_run
    from docbarge.storage.places import open_store

    streaming = place == "-"
    if streaming and as_json:
        raise UsageError("the records and --json cannot both have standard output. Name a PLACE.")
    if (streaming or plain) and (dry_run or limits.time_limit is not None):
        raise UsageError("--dry-run and --time-limit need a record folder. Name one, and leave out --plain.")
    if job.runner == "hadoop" and job_options.was_typed("runner"):
        raise UsageError("-r hadoop only indexes. To read files on a cluster, give -r spark.")
    runner, files = job_options.runner(job), extract_options.archive(archive, job.webhdfs)
    if (streaming or plain) and runner and job_options.was_typed("runner"):
        raise UsageError("-r spark needs a record folder. Name one, and leave out --plain.")
    if dry_run:
        from docbarge.pipeline.dry_run import preview_extract

        listing = DryRun(as_json)
        return listing.finish(
            preview_extract(
                files,
                open_store(place, job.webhdfs),
                listing.add,
                settings=settings,
                limits=limits,
                deletions=deletions,
                deep=deep,
                reporter=reporter(),
            )
        )
    with run_metrics(metrics, "extract", open_store(files).place) as measured:
        if streaming:
            summary = extract_to_stream(
                files, sys.stdout.buffer, plain=plain, settings=settings, limits=limits, reporter=reporter()
            )
        elif plain:
            file = open_store(place, job.webhdfs)
            summary = extract_plain(files, file, settings=settings, limits=limits, reporter=reporter())
        else:
            summary = extract(
                files,
                open_store(place, job.webhdfs),
                settings=settings,
                limits=limits,
                deletions=deletions,
                deep=deep,
                runner=runner,
                reporter=reporter(),
            )
        measured.run = finished_run(measured.began, summary, None, max_unread=max_unread)
    if as_json:
        show_json(summary)
    else:
        show(extract_lines(summary, max_unread, listed=not (streaming or plain)), err=streaming)
    return extract_code(summary, max_unread)

import sys
from contextlib import suppress

import click

from docbarge.cli import job_options, options
from docbarge.cli.metrics import run_metrics
from docbarge.cli.options import JobOptions
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import DryRun, index_lines
from docbarge.elastic.destination import Destination
from docbarge.errors import DocbargeError
from docbarge.folder.deletions import DeletionLimit


@click.command("index")
@click.argument("place")
@job_options.running("The engine.")
@job_options.connector_jar
@options.server
@options.writing
@options.deleting
@options.webhdfs
@options.checking
@options.metrics
@options.common
@options.grouped
def command(
    place: str,
    destination: Destination,
    url: str | None,
    job: JobOptions,
    deletions: DeletionLimit,
    dry_run: bool,
    deep: bool,
    metrics: str | None,
    as_json: bool,
) -> int:
    """Send records to the index, and check that all arrived.

    PLACE is a record folder or one file (plain or gzipped), on disk, in HDFS or in S3, or - for standard
    input. Only records that the index lacks are sent. With a record folder, its archive's documents that have
    no record are deleted. Arguments after -- go to mrjob or to spark-submit.

    \b
      docbarge index records --index legal-2019
      docbarge index hdfs:///records -r hadoop -- -D mapreduce.job.queuename=night
      docbarge index hdfs:///records -r spark --master yarn -- --num-executors 4
    """
    from docbarge.pipeline.load import index_records
    from docbarge.pipeline.run_summary import finished_run
    from docbarge.storage.places import open_store

    engine = job_options.engine(job)
    records = sys.stdin.buffer if place == "-" else open_store(place, job.webhdfs)
    if dry_run:
        from docbarge.pipeline.dry_run import preview_index

        listing = DryRun(as_json)
        return listing.finish(
            preview_index(
                records,
                destination,
                listing.add,
                url=url,
                deletions=deletions,
                deep=deep,
                reporter=reporter(),
            )
        )
    with run_metrics(
        metrics, "index", _archive_of(records) if metrics else "", destination.index
    ) as measured:
        summary = index_records(
            records, destination, engine=engine, url=url, deletions=deletions, deep=deep, reporter=reporter()
        )
        measured.run = finished_run(measured.began, None, summary)
    if as_json:
        show_json(summary)
    else:
        show(index_lines(summary))
    return 0 if summary.clean() else 1


def _archive_of(records: object) -> str:
    """Returns the archive of a record folder, or else the place of the records."""
    from docbarge.folder.layout import RecordFolder
    from docbarge.storage.store import Store

    if not isinstance(records, Store):
        return "-"
    with suppress(DocbargeError, OSError):
        if marker := RecordFolder(records).marker():
            return marker.root
    return records.place

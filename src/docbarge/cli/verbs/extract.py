import sys
from typing import Any

import click

from docbarge.cli import extract_options, job_options, options
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import extract_code, extract_lines, show_dry_run
from docbarge.errors import UsageError
from docbarge.extract.settings import Limits, Settings
from docbarge.parts.deletions import DeletionLimit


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
@options.common
def command(archive: str, place: str, plain: bool, max_unread: float, as_json: bool, **given: Any) -> int:
    """Turn the files under ARCHIVE, a folder on disk or in HDFS, into records.

    PLACE is a record folder, on disk or at hdfs://, webhdfs:// or swebhdfs://, or - for standard output. A
    record folder remembers the options that choose files or shape records, and later runs read only what
    has changed.

    \b
      docbarge extract ~/Documents records
      docbarge extract ~/Documents - --plain | cut -f 2
      docbarge extract hdfs:///archive hdfs:///records -r spark --master yarn --environment docbarge.pex
    """
    from docbarge.extract.mirror import extract
    from docbarge.extract.stream import extract_plain, extract_to_stream
    from docbarge.storage.places import open_store

    streaming = place == "-"
    if streaming and as_json:
        raise UsageError("the records and --json cannot both have standard output. Name a PLACE.")
    if (streaming or plain) and (given["dry_run"] or given["time_limit"] is not None):
        raise UsageError("--dry-run and --time-limit need a record folder. Name one, and leave out --plain.")
    if given["runner"] == "hadoop" and job_options.was_typed("runner"):
        raise UsageError("-r hadoop only indexes. To read files on a cluster, give -r spark.")
    runner, files = job_options.runner(given), extract_options.archive(archive, given)
    if (streaming or plain) and runner and job_options.was_typed("runner"):
        raise UsageError("-r spark needs a record folder. Name one, and leave out --plain.")
    how: dict[str, Any] = {
        "settings": options.gather(Settings, given),
        "limits": options.gather(Limits, given),
        "reporter": reporter(),
    }
    if streaming:
        summary = extract_to_stream(files, sys.stdout.buffer, plain=plain, **how)
    elif plain:
        summary = extract_plain(files, open_store(place, given["webhdfs"]), **how)
    else:
        store = open_store(place, given["webhdfs"])
        how |= {"deletions": options.gather(DeletionLimit, given), "deep": given["deep"]}
        if given["dry_run"]:
            from docbarge.pipeline.preview import preview_extract

            return show_dry_run(lambda each: preview_extract(files, store, each, **how), as_json)
        summary = extract(files, store, runner=runner, **how)
    if as_json:
        show_json(summary)
    else:
        show(extract_lines(summary, max_unread, listed=not (streaming or plain)), err=streaming)
    return extract_code(summary, max_unread)

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from docbarge.amounts import counted, duration, format_counts, size
from docbarge.cli import options
from docbarge.cli.metrics import LabelledRun, write_metrics
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import unread_line
from docbarge.elastic.destination import DEFAULT_INDEX
from docbarge.model.runs import COUNTS, RunOutcome

if TYPE_CHECKING:
    from docbarge.search.views.status import ClusterStatus


@click.command("status")
@click.option("--index", metavar="NAME", help=f"One index. Default: all, or {DEFAULT_INDEX} with --unread.")
@options.es_url
@click.option("--unread", is_flag=True, help="List each file that was not fully read, with the reason.")
@click.option("--records", metavar="PLACE", help="With --unread, ask this record folder and no server.")
@options.webhdfs
@options.metrics
@options.common
def command(
    index: str | None,
    url: str | None,
    unread: bool,
    records: str | None,
    webhdfs: str | None,
    metrics: str | None,
    as_json: bool,
) -> None:
    """Show the indices, with their counts by status, archives, last runs and shards.

    \b
      docbarge status
      docbarge status --unread --index legal-2019
    """
    from docbarge.folder.unread import unread_records
    from docbarge.pipeline.connect import connect_for_reading
    from docbarge.pipeline.record_places import loaded_indices
    from docbarge.search.views.status import status, unread_documents
    from docbarge.storage.places import open_store

    if not unread:
        if click.get_current_context().get_parameter_source("records") == ParameterSource.COMMANDLINE:
            raise click.UsageError("--records goes with --unread.")
        server = connect_for_reading(url, reporter())
        found = status(server, index, loaded_indices(server.target.address))
        runs = ((index, archive) for index in found.indices for archive in index.archives)
        write_metrics(metrics, (LabelledRun(one.root, index.name, one.last_run) for index, one in runs))
        return show_json(found) if as_json else show(_lines(found))
    if records:
        files = unread_records(open_store(records, webhdfs))
    else:
        files = unread_documents(connect_for_reading(url, reporter()), index or DEFAULT_INDEX)
    return show_json({"unread": files}) if as_json else show(map(unread_line, files))


def _lines(found: "ClusterStatus") -> Iterator[str]:
    yield f"Server: {found.server}"
    if not found.indices:
        yield "No index has path, title and text. `docbarge ingest DIR` makes one."
    for index in found.indices:
        name = index.name if index.name == index.index else f"{index.name} ({index.index})"
        held = (
            ("a shard is not available" if index.shards else "closed")
            if index.documents is None
            else counted(index.documents, "document")
        )
        yield ""
        yield f"{name}: {held}" + (f", {size(index.bytes)}" if index.bytes is not None else "")
        if index.statuses:
            yield f"  by status: {format_counts(index.statuses)}"
        if index.restricted:
            yield f"  restricted files: {index.restricted}"
        for archive in index.archives:
            count = "" if archive.documents is None else f"{counted(archive.documents, 'document')}, "
            yield f"  archive {archive.root}: {count}records in {archive.records}"
            if run := archive.last_run:
                outcome = run.outcome.replace("_", " ")
                has_ended = run.counts or run.outcome != RunOutcome.UNFINISHED
                end = (
                    f"{duration(run.seconds)}, {outcome}" if has_ended else "unfinished: running, or stopped"
                )
                yield f"    last run: {run.command} at {run.started}, {end}"
                if counts := [
                    f"{name.replace('_', ' ')} {run.counts[name]:,}"
                    for name in COUNTS
                    if run.counts.get(name)
                ]:
                    yield f"      {', '.join(counts)}"
            if archive.options:
                yield f"    options: {' '.join(archive.options)}"
            if archive.changes:
                yield f"    last changed: {', '.join(archive.changes)}"
        for shard in index.shards:
            role = "primary" if shard.primary else "replica"
            node = f" on {shard.node}" if shard.node else ""
            yield f"  shard {shard.number} {role}: {shard.state.lower()}{node}"

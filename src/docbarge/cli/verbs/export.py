import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from docbarge.amounts import counted, format_counts
from docbarge.cli import options, queries
from docbarge.cli.output import show, show_json
from docbarge.cli.progress import reporter
from docbarge.errors import UsageError

if TYPE_CHECKING:
    from docbarge.pipeline.export.run import ExportSummary


@click.command("export", context_settings=queries.CONTEXT)
@click.argument("query", nargs=-1)
@queries.from_file
@click.option("--csv", metavar="FILE", help="A row for each query and document; - for standard output.")
@click.option("--jsonl", metavar="FILE", help="Whole documents as JSON lines; - for standard output.")
@click.option("--by-page", is_flag=True, help="With --jsonl, a line for each page.")
@click.option("--files", metavar="DIR", help="The originals, checked against their checksums, and a list.")
@options.roots
@options.as_user
@options.servers
@options.common
def command(
    query: tuple[str, ...],
    queries_file: str | None,
    csv: str | None,
    jsonl: str | None,
    by_page: bool,
    files: str | None,
    roots: tuple[str, ...],
    as_user: str | None,
    index: tuple[str, ...],
    url: str | None,
    as_json: bool,
) -> int:
    """Write every hit of QUERY, or of each query in a file. With neither, write every document.

    With both, each query of the file is narrowed by QUERY.

    \b
      docbarge export --queries names.txt --csv hits.csv
      docbarge export --jsonl pages.jsonl --by-page
      docbarge export from:berg has:attachment --files for-counsel

    The exit code is 1 if a query of the file is refused, or an original is missing, changed or held back.
    """
    from docbarge.pipeline.connect import connect_for_reading
    from docbarge.pipeline.export.run import export

    texts, typed = queries.read(queries_file), queries.typed(query) if query else ""
    if as_json and "-" in (csv, jsonl):
        raise UsageError("--json and - both want the output. Give the export a file.")
    progress = reporter()
    summary = export(
        connect_for_reading(url, progress),
        texts,
        narrowed_by=typed,
        index=index,
        csv=sys.stdout.buffer if csv == "-" else csv,
        jsonl=sys.stdout.buffer if jsonl == "-" else jsonl,
        by_page=by_page,
        files=files,
        roots=filter(None, roots),
        as_user=as_user,
        reporter=progress,
    )
    if as_json:
        show_json(summary)
    else:
        show(_lines(summary), err="-" in (csv, jsonl))
    return 0 if summary.clean() else 1


def _lines(summary: "ExportSummary") -> Iterator[str]:
    for one in summary.queries:
        if one.query:
            yield f"{'refused' if one.hits is None else format(one.hits, ','):>9}  {one.query}"
    yield f"{counted(summary.documents, 'document')} found"
    if summary.file_list:
        yield f"Originals: {format_counts(summary.files) or 'none'}. The list is {summary.file_list}"

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from docbarge.amounts import counted, format_counts
from docbarge.cli import options
from docbarge.cli.output import command_line, show, show_json
from docbarge.cli.progress import reporter
from docbarge.cli.summaries import not_fully_read
from docbarge.model.differences import Difference, DifferenceKind, Needs
from docbarge.model.records import decode_path

if TYPE_CHECKING:
    from docbarge.pipeline.verify import Verification


@click.command("verify")
@click.argument("place")
@click.option("--deep", is_flag=True, help="Also check every file's checksum, every part and every document.")
@click.option("--report", metavar="FILE.csv", help="Write every file with its status and reason.")
@click.option("--archive", metavar="DIR", help="Where the files are now. Default: where they were last read.")
@options.server
@options.max_unread
@options.webhdfs
@options.common
def command(
    place: str,
    deep: bool,
    report: str | None,
    archive: str | None,
    index: str,
    url: str | None,
    max_unread: float,
    webhdfs: str | None,
    as_json: bool,
) -> int:
    """Check files against records against the index, and name each difference.

    PLACE is a record folder, or an archive that was ingested. Nothing is changed. Exit 1 if anything differs.

    \b
      docbarge verify ~/Documents --deep --report audit.csv
    """
    from docbarge.pipeline.verify import verify
    from docbarge.storage.places import open_store

    def name(difference: Difference) -> None:
        if not as_json:
            show([f"{difference.kind}: {difference.path}: {difference.detail}"])

    found = verify(
        open_store(place, webhdfs),
        index,
        url=url,
        archive=archive,
        webhdfs=webhdfs,
        deep=deep,
        report=report,
        each=name,
        reporter=reporter(),
    )
    if as_json:
        show_json(found)
    else:
        show(_lines(found, max_unread, _fixing_command(found, webhdfs)))
    return 0 if found.clean(max_unread) else 1


def _lines(found: "Verification", max_unread: float, command: str) -> Iterator[str]:
    files = counted(sum(found.statuses.values()), "file")
    yield f"{files} recorded: {format_counts(found.statuses) or 'none'}"
    if found.unread:
        listing = command_line("status", "--unread", "--records", found.records)
        yield f"{not_fully_read(found.unread, found.statuses, max_unread)}. List them: {listing}"
    if not found.counts:
        depth = ", in content too" if found.deep else ""
        yield f"Files, records and the index {found.index} agree{depth}."
        return
    yield f"{counted(sum(found.counts.values()), 'difference')}: {format_counts(found.counts)}"
    if DifferenceKind.UNREADABLE in found.counts:
        yield f"Make the unreadable paths readable, then run: {command}"
    elif Needs.FORCE in found.remedy_needs:
        yield f"Check that the orphans' files are meant to be gone, then run: {command}"
    else:
        yield f"To fix this, run: {command}"


def _fixing_command(found: "Verification", webhdfs: str | None) -> str:
    if found.remedy == "ingest":
        words = ["ingest", decode_path(found.archive), "--records", found.records]
        words += ["--path-prefix", decode_path(found.root)] if found.root != found.archive else []
    else:
        words = ["index", found.records]
    words += ["--index", found.index, *(f"--{option}" for option in found.remedy_needs)]
    words += ["--webhdfs", webhdfs] if webhdfs else []
    source = click.get_current_context().get_parameter_source("url")
    if source in (ParameterSource.COMMANDLINE, ParameterSource.DEFAULT_MAP):
        words += ["--es-url", found.server]
    return command_line(*words)

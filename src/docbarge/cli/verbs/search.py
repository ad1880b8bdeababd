from typing import TYPE_CHECKING

import click

from docbarge.amounts import counted
from docbarge.cli import options, queries
from docbarge.cli.marks import with_marks
from docbarge.cli.output import safe, show, show_json
from docbarge.cli.progress import reporter
from docbarge.search.citations import page_label
from docbarge.search.request import DEFAULT_SIZE, SortOrder

if TYPE_CHECKING:
    from docbarge.search.results import Hit


@click.command("search", context_settings=queries.CONTEXT)
@click.argument("query", nargs=-1, required=True)
@options.valued("--size", "N", DEFAULT_SIZE, click.IntRange(0, 10_000), "How many hits to show.")
@options.valued("--offset", "N", 0, click.IntRange(0), "How many hits to skip.")
@click.option(
    "--sort",
    type=click.Choice([order.value for order in SortOrder], case_sensitive=False),
    default=SortOrder.RELEVANCE.value,
    help="Default: relevance.",
)
@click.option("--unique", is_flag=True, help="Show identical files once.")
@options.as_user
@options.servers
@options.common
def command(
    query: tuple[str, ...],
    size: int,
    offset: int,
    sort: str,
    unique: bool,
    as_user: str | None,
    index: tuple[str, ...],
    url: str | None,
    as_json: bool,
) -> None:
    """Find the documents that hold all words of QUERY.

    \b
      docbarge search annual report          both words
      docbarge search '"annual report"'      the phrase
      docbarge search tax 2019 OR 2020       tax, and one of the years
      docbarge search python -snake          without a word
      docbarge search 'brib*' 'Petr?v'       wildcards
      docbarge search 'Petrov~1'             with one letter changed
      docbarge search payment w/6 minister   within six words
      docbarge search '/inv[0-9]+/'          a regular expression
      docbarge search from:berg type:docx    in one field
      docbarge search vertrag lang:german    in documents of one language
      docbarge search 'size:>1MB' 'date:[2019-01 TO 2019-06]'
    """
    from docbarge.pipeline.connect import connect_for_reading
    from docbarge.search.run import search

    text = queries.typed(query)
    results = search(
        connect_for_reading(url, reporter()),
        text,
        index=index,
        size=size,
        offset=offset,
        sort=sort,
        unique=unique,
        as_user=as_user,
    )
    show((f"Note: {notice}" for notice in results.notices), err=True)
    show((f"Did you mean: {suggestion}" for suggestion in results.suggestions), err=True)
    if not (results.total or as_json) and len(text.split()) > 1:
        show(["A hit must have every word. For the closest passages, use `docbarge ask`."], err=True)
    if as_json:
        return show_json(results)
    for rank, hit in enumerate(results.hits, offset + 1):
        _show_hit(rank, hit, names_index="," in results.index)
    shown, which = len(results.hits), "best" if sort == SortOrder.RELEVANCE else "first"
    if offset and shown:
        some = f"{offset + 1:,} is" if shown == 1 else f"{offset + 1:,} to {offset + shown:,} are"
        rest = f"; {'number' if shown == 1 else 'numbers'} {some} shown"
    elif offset and size and results.total:
        rest = f"; they end before number {offset + 1:,}"
    elif unique and 0 < shown < min(size, results.total):
        rest = f"; {counted(shown, 'different file')}"
    else:
        some = "is" if shown == 1 else f"{shown:,} are"
        rest = f"; the {which} {some} shown" if 0 < shown < results.total else ""
    return show([f"{counted(results.total, 'hit')} in {results.index}{rest}"])


def _show_hit(rank: int, hit: "Hit", *, names_index: bool) -> None:
    notes = [page_label(hit.type, hit.page, hit.page_name)] if hit.page else []
    notes += [hit.status] if hit.status not in (None, "ok") else []
    notes += [f"in {hit.index}"] if names_index else []
    notes += [f"{hit.copies:,} more {'copy' if hit.copies == 1 else 'copies'}"] if hit.copies else []
    click.echo(f"{rank:2}. {safe(hit.title, bold=True)}")
    click.echo(f"    {safe(hit.path, fg='cyan')}" + "".join(f", {safe(str(note))}" for note in notes))
    for field, match in hit.matched.items():
        if field not in ("title", "path"):
            click.echo(f"    {safe(field)}: {with_marks(match.text, match.highlights)}")
    click.echo(f"    {with_marks(hit.snippet, hit.highlights)}\n" if hit.snippet else "")

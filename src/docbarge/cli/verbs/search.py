import re
import sys
from typing import TYPE_CHECKING

import click

from docbarge.amounts import counted
from docbarge.cli import options
from docbarge.cli.output import safe, show, show_json
from docbarge.cli.progress import reporter

if TYPE_CHECKING:
    from docbarge.search.hits import Hit


# There are no short options, and unknown ones are passed through, so that -word reaches the query.
@click.command("search", context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@options.valued("--size", "N", 10, click.IntRange(0, 10_000), "How many hits to show.")
@options.server
@options.common
def command(query: tuple[str, ...], size: int, index: str, url: str | None, as_json: bool) -> None:
    """Find the documents that hold all words of QUERY.

    \b
      docbarge search annual report          both words
      docbarge search '"annual report"'      the phrase
      docbarge search tax 2019 OR 2020       tax, and one of the years
      docbarge search python -snake          without a word
      docbarge search 'harb*'                the start of a word
      docbarge search title:budget           in one field
    """
    from docbarge.pipeline.connect import connect_for_reading
    from docbarge.search.hits import search

    for word in query:
        if re.match(r"--\w", word):
            raise click.NoSuchOption(word, ctx=click.get_current_context())
    results = search(connect_for_reading(url, reporter()), " ".join(query), index=index, size=size)
    if as_json:
        return show_json(results)
    for rank, hit in enumerate(results.hits, 1):
        _show_hit(rank, hit)
    shown = f"; the best {len(results.hits):,} are shown" if 0 < len(results.hits) < results.total else ""
    return show([f"{counted(results.total, 'hit')} in {index}{shown}"])


def _show_hit(rank: int, hit: "Hit") -> None:
    notes = [f"sheet {hit.page_name}" if hit.page_name else f"page {hit.page}"] if hit.page else []
    notes += [hit.status] if hit.status not in (None, "ok") else []
    click.echo(f"{rank:2}. {safe(hit.title, bold=True)}")
    click.echo(f"    {safe(hit.path, fg='cyan')}" + "".join(f", {safe(str(note))}" for note in notes))
    snippet, shown = "", 0
    for start, end in hit.highlights:
        match = _tidy(hit.snippet[start:end])
        snippet += safe(_tidy(hit.snippet[shown:start]))
        snippet += safe(match, fg="yellow", bold=True) if sys.stdout.isatty() else f"**{safe(match)}**"
        shown = end
    snippet += safe(_tidy(hit.snippet[shown:]))
    click.echo(f"    {snippet}\n" if snippet else "")


def _tidy(text: str) -> str:
    return re.sub(r"\s+", " ", text)
